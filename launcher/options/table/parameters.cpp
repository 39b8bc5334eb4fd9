#include <array>

#include "launcher/options/foreign_parameters.hpp"
#include "launcher/options/option.hpp"
#include "runtime/error.hpp"
#include "runtime/text/words.hpp"

namespace bugle::options {
namespace {

using enum Support;

const std::string& parameter_name(const Call& call) {
  const std::string& name = call.values.front();
  if (name.starts_with('-')) throw bad_input("expected a parameter's name and then its value");
  return name;
}

void set_parameter(const Call& call) { call.set_parameter(parameter_name(call), call.value()); }

// PRRTE's other parameters are none of the MPI library's business.
void set_prrte_parameter(const Call& call) {
  if (is_launcher_parameter(parameter_name(call))) return set_parameter(call);
  call.request().notes.push_back(no_effect_note(call.values.front(), call.source));
}

void set_variable(const Call& call, std::string name, std::string value) {
  call.draft.job_environment.edits.push_back({std::move(name), std::move(value)});
}

void tune(const Call& call) {
  for (auto& path : text::split(call.value(), ","))
    call.draft.tune_files.push_back(std::move(path));
}

void buffer_streams(const Call& call) {
  const auto mode = std::to_string(call.count(0, 2));
  call.set_parameter("ess_base_stream_buffering", mode);  // Open MPI 4
  call.set_parameter("ompi_stream_buffering", mode);      // Open MPI 5
}

void display_comm(const Call& call, const char* moment) {
  call.draft.job_environment.edits.push_back(
      {"OMPI_MCA_ompi_display_comm", moment, VariableEdit::Kind::append, ","});
}

constexpr auto options = std::to_array<Option>({
    {"--mca --gmca --omca --gomca", "NAME VALUE", job,
     "set a parameter of Bugle's or of Open MPI's", set_parameter},
    {"--prtemca", "NAME VALUE", job, "set what stands in Bugle for a parameter of PRRTE's",
     set_prrte_parameter},
    {"--pmixmca --gpmixmca", "NAME VALUE", job, "set PMIX_MCA_NAME for the ranks",
     [](const Call& call) {
       set_variable(call, "PMIX_MCA_" + parameter_name(call), call.value());
     }},
    {"--tune -am --amca", "FILES", job, "read parameters and -x lines from FILES", tune},
    {"--tmpdir", "DIR", job, "keep the job's temporary files under DIR",
     [](const Call& call) { call.set_parameter("session_tmpdir", call.value()); }},
    {"--stream-buffering", "N", job, "Open MPI's buffering of output: 0 none, 1 lines, 2 full",
     buffer_streams},
    {"--initial-errhandler", "NAME", job, "Open MPI's first error handler",
     [](const Call& call) { call.set_parameter("mpi_initial_errhandler", call.value()); }},
    {"--memory-alloc-kinds", "LIST", job, "the kinds of memory to ask of Open MPI",
     [](const Call& call) { call.set_parameter("mpi_memory_alloc_kinds", call.value()); }},
    {"--display-comm", "", job, "have Open MPI 5 print its transports in MPI_Init",
     [](const Call& call) { display_comm(call, "mpi_init"); }},
    {"--display-comm-finalize", "", job, "the same in MPI_Finalize",
     [](const Call& call) { display_comm(call, "mpi_finalize"); }},
    {"-iface", "NAME", job, "the network interface for MPICH's TCP",
     [](const Call& call) {
       set_variable(call, "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE", call.value());
     }},
    {"-demux", "NAME", accepted, "Bugle has one event loop"},
    {"--gpu-support", "", refused, "choose Open MPI's accelerator with --mca accelerator NAME"},
    {"-pmi-port", "", refused, "leave it out; ranks reach Bugle through PMI_FD"},
    {"--enable-instant-on-support", "", refused, "leave it out"},
});

}  // namespace

constexpr Group parameter_options{"Parameters", options};

}  // namespace bugle::options
