<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x00ffffff" complete_cpuset="0x00ffffff" allowed_cpuset="0x00ffffff" nodeset="0x00000001" complete_nodeset="0x00000001" allowed_nodeset="0x00000001" gp_index="1">
    <info name="Backend" value="Synthetic"/>
    <info name="SyntheticDescription" value="numa:1 pack:2 l3:1 l2:3 core:2 l1d:1 pu:2(indexes=2*12:1*2)"/>
    <info name="hwlocVersion" value="2.9.0"/>
    <info name="ProcessName" value="lstopo-no-graphics"/>
    <object type="NUMANode" os_index="0" cpuset="0x00ffffff" complete_cpuset="0x00ffffff" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="60" local_memory="1073741824">
      <page_type size="4096" count="262144"/>
    </object>
    <object type="Package" os_index="0" cpuset="0x0003f03f" complete_cpuset="0x0003f03f" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="30">
      <object type="L3Cache" cpuset="0x0003f03f" complete_cpuset="0x0003f03f" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="29" cache_size="16777216" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="L2Cache" cpuset="0x00003003" complete_cpuset="0x00003003" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="10" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00001001" complete_cpuset="0x00001001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="4" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="0" cpuset="0x00001001" complete_cpuset="0x00001001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="5">
              <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="2"/>
              <object type="PU" os_index="12" cpuset="0x00001000" complete_cpuset="0x00001000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="3"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00002002" complete_cpuset="0x00002002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="8" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="1" cpuset="0x00002002" complete_cpuset="0x00002002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="9">
              <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="6"/>
              <object type="PU" os_index="13" cpuset="0x00002000" complete_cpuset="0x00002000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="7"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0x0000c00c" complete_cpuset="0x0000c00c" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="19" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00004004" complete_cpuset="0x00004004" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="13" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="2" cpuset="0x00004004" complete_cpuset="0x00004004" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="14">
              <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="11"/>
              <object type="PU" os_index="14" cpuset="0x00004000" complete_cpuset="0x00004000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="12"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00008008" complete_cpuset="0x00008008" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="17" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="3" cpuset="0x00008008" complete_cpuset="0x00008008" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="18">
              <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="15"/>
              <object type="PU" os_index="15" cpuset="0x00008000" complete_cpuset="0x00008000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="16"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0x00030030" complete_cpuset="0x00030030" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="28" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00010010" complete_cpuset="0x00010010" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="22" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="4" cpuset="0x00010010" complete_cpuset="0x00010010" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="23">
              <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="20"/>
              <object type="PU" os_index="16" cpuset="0x00010000" complete_cpuset="0x00010000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="21"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00020020" complete_cpuset="0x00020020" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="26" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="5" cpuset="0x00020020" complete_cpuset="0x00020020" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="27">
              <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="24"/>
              <object type="PU" os_index="17" cpuset="0x00020000" complete_cpuset="0x00020000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="25"/>
            </object>
          </object>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x00fc0fc0" complete_cpuset="0x00fc0fc0" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="59">
      <object type="L3Cache" cpuset="0x00fc0fc0" complete_cpuset="0x00fc0fc0" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="58" cache_size="16777216" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="L2Cache" cpuset="0x000c00c0" complete_cpuset="0x000c00c0" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="39" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00040040" complete_cpuset="0x00040040" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="33" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="6" cpuset="0x00040040" complete_cpuset="0x00040040" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="34">
              <object type="PU" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="31"/>
              <object type="PU" os_index="18" cpuset="0x00040000" complete_cpuset="0x00040000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="32"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00080080" complete_cpuset="0x00080080" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="37" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="7" cpuset="0x00080080" complete_cpuset="0x00080080" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="38">
              <object type="PU" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="35"/>
              <object type="PU" os_index="19" cpuset="0x00080000" complete_cpuset="0x00080000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="36"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0x00300300" complete_cpuset="0x00300300" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="48" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00100100" complete_cpuset="0x00100100" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="42" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="8" cpuset="0x00100100" complete_cpuset="0x00100100" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="43">
              <object type="PU" os_index="8" cpuset="0x00000100" complete_cpuset="0x00000100" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="40"/>
              <object type="PU" os_index="20" cpuset="0x00100000" complete_cpuset="0x00100000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="41"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00200200" complete_cpuset="0x00200200" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="46" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="9" cpuset="0x00200200" complete_cpuset="0x00200200" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="47">
              <object type="PU" os_index="9" cpuset="0x00000200" complete_cpuset="0x00000200" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="44"/>
              <object type="PU" os_index="21" cpuset="0x00200000" complete_cpuset="0x00200000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="45"/>
            </object>
          </object>
        </object>
        <object type="L2Cache" cpuset="0x00c00c00" complete_cpuset="0x00c00c00" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="57" cache_size="4194304" depth="2" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="L1Cache" cpuset="0x00400400" complete_cpuset="0x00400400" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="51" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="10" cpuset="0x00400400" complete_cpuset="0x00400400" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="52">
              <object type="PU" os_index="10" cpuset="0x00000400" complete_cpuset="0x00000400" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="49"/>
              <object type="PU" os_index="22" cpuset="0x00400000" complete_cpuset="0x00400000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="50"/>
            </object>
          </object>
          <object type="L1Cache" cpuset="0x00800800" complete_cpuset="0x00800800" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="55" cache_size="32768" depth="1" cache_linesize="64" cache_associativity="0" cache_type="1">
            <object type="Core" os_index="11" cpuset="0x00800800" complete_cpuset="0x00800800" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="56">
              <object type="PU" os_index="11" cpuset="0x00000800" complete_cpuset="0x00000800" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="53"/>
              <object type="PU" os_index="23" cpuset="0x00800000" complete_cpuset="0x00800000" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="54"/>
            </object>
          </object>
        </object>
      </object>
    </object>
  </object>
  <support name="discovery.pu"/>
  <support name="discovery.numa"/>
  <support name="discovery.numa_memory"/>
  <support name="custom.exported_support"/>
</topology>
