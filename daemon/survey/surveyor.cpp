#include "daemon/survey/surveyor.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/survey/hardware.hpp"
#include "daemon/survey/library_files.hpp"
#include "transport/hfi/inventory.hpp"

namespace bugle::survey {
namespace {

std::string dynamic_loader() {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
  ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader);
  return loader.dli_fname != nullptr ? loader.dli_fname : "";
}

}  // namespace

Surveyor::Surveyor(os::Loop& loop, const Programs& programs, const mca::Settings& settings,
                   const os::Origin& origin, os::Task on_done)
    : loop_(loop),
      heritage_(origin.heritage),
      on_done_(std::move(on_done)),
      survey_{find_hardware(), std::vector<LibraryFiles>(programs.apps.size()),
              hfi::read_units(hfi::sysfs_folder(settings))} {
  if (!survey_.hfi_units.empty()) survey_.hardware.omni_path = survey_.hardware.fabric = true;
  for (std::size_t app = 0; app < programs.apps.size(); ++app) {
    try {
      auto program = ranks::locate(programs, programs.apps[app], origin.environment);
      auto inquiry = std::find_if(inquiries_.begin(), inquiries_.end(), [&](const Inquiry& known) {
        return known.program.path == program.path && known.program.folder == program.folder &&
               known.program.environment == program.environment;
      });
      if (inquiry == inquiries_.end()) inquiry = inquiries_.insert(inquiry, {std::move(program)});
      inquiry->apps.push_back(app);
    } catch (const Error&) {
      // A missing program matters only if it is placed here, and is reported then.
    }
  }
  ask_next();
}

void Surveyor::ask_next() {
  if (inquiries_.empty()) return loop_.post(on_done_);
  auto& inquiry = inquiries_.front();
  const auto& program = inquiry.program;
  const auto loader = dynamic_loader();
  auto pipe = os::make_pipe();
  const auto null = os::open_null();
  const auto path = value_of(program.environment, "LD_LIBRARY_PATH");
  // If this fails the pipe stays empty, and an unknown library gets no hints.
  os::spawn({loader,
             {loader, "--list", program.path},
             os::as_block({{"LD_LIBRARY_PATH", path}}),
             program.folder,
             heritage_},
            {{pipe.writer.get(), STDOUT_FILENO}, {null.get(), STDERR_FILENO}});
  inquiry.pipe = os::Watch(loop_, std::move(pipe.reader));
  inquiry.pipe.when_readable([this, &inquiry] { read(inquiry); });
}

void Surveyor::read(Inquiry& inquiry) {
  const auto bytes = os::read_some(inquiry.pipe.fd());
  if (!bytes || !bytes->empty()) {
    inquiry.answer += bytes.value_or("");
    return inquiry.pipe.when_readable([this, &inquiry] { read(inquiry); });
  }
  const auto files = read_library_files(inquiry.program, inquiry.answer);
  for (const auto app : inquiry.apps) survey_.libraries[app] = files;
  inquiries_.pop_front();
  ask_next();
}

}  // namespace bugle::survey
