bugle_library(overlay
  SOURCES overlay/allgather.cpp overlay/boot_tree.cpp overlay/link.cpp overlay/merger.cpp
          overlay/mesh.cpp overlay/participants.cpp overlay/pulses.cpp overlay/router.cpp
          overlay/switchboard.cpp overlay/tcp.cpp
  USES bugle::mca bugle::os bugle::routed bugle::wire)

bugle_library(daemon
  SOURCES bugled.cpp daemon.cpp jobs.cpp node.cpp uplink.cpp
          plm/agent.cpp plm/branches.cpp plm/preamble.cpp plm/slurm.cpp plm/ssh.cpp plm/starter.cpp
          pmi/conversation.cpp pmi/exchange.cpp pmi/key_store.cpp pmi/pmi1.cpp pmi/pmi2.cpp
          pmi/pmi_socket.cpp pmi/pmix_groups.cpp pmi/pmix_info.cpp pmi/pmix_questions.cpp
          pmi/pmix_server.cpp pmi/pmix_sockets.cpp pmi/pmix_upcalls.cpp pmi/pmix_version.cpp
          pmi/spawn_request.cpp pmi/wire_up.cpp
          ranks/examination.cpp ranks/input_pipes.cpp ranks/keeper.cpp ranks/keeper_link.cpp
          ranks/keeper_process.cpp ranks/keeper_protocol.cpp ranks/local_job.cpp
          ranks/outcomes.cpp ranks/output_pipe.cpp ranks/process_groups.cpp ranks/program.cpp
          ranks/rank_environment.cpp ranks/rank_streams.cpp ranks/session.cpp
          ranks/shared_addresses.cpp ranks/stack_traces.cpp ranks/stragglers.cpp
          survey/hardware.cpp survey/library_files.cpp survey/surveyor.cpp
  USES bugle::hfi_units bugle::hwloc bugle::overlay PkgConfig::pmix)

bugle_program(bugled SOURCES main.cpp USES bugle::daemon)
