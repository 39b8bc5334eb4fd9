#include "launcher/streams/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>

namespace bugle::streams {
namespace {

// How long other ranks' lines wait behind one that is unfinished, such as a progress bar.
constexpr std::chrono::seconds line_patience{1};

constexpr std::size_t index_of(wire::Stream stream) { return static_cast<std::size_t>(stream); }

bool are_one_file(int first, int second) {
  struct stat a {};
  struct stat b {};
  return ::fstat(first, &a) == 0 && ::fstat(second, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

}  // namespace

Output::Destination::Destination(os::Loop& loop, std::string its_name, int its_fd,
                                 Writer& its_writer)
    : name(std::move(its_name)),
      fd(its_fd),
      writer(its_writer),
      weaver([this](std::string bytes) { writer.write(fd, std::move(bytes)); }),
      patience(loop) {}

void Output::Destination::add(Weaver::Piece piece) {
  weaver.add(std::move(piece));
  if (!weaver.is_holding()) return patience.cancel();
  if (!patience.running()) patience.start(line_patience, [this] { weaver.release_all(); });
}

// A stuck reader of one standard stream must not hold up the other, unless they are one.
Output::Output(os::Loop& loop, options::OutputRequest request, Events events)
    : loop_(loop), request_(std::move(request)), events_(std::move(events)) {
  auto& out = add_destination("standard output", STDOUT_FILENO, add_writer());
  standard_ = {&out, are_one_file(STDOUT_FILENO, STDERR_FILENO)
                         ? &out
                         : &add_destination("standard error", errors_.get(), add_writer())};
}

Writer& Output::add_writer() {
  return writers_.emplace_back(loop_, [this](int fd, int error) {
    const auto failed = std::find_if(destinations_.begin(), destinations_.end(),
                                     [&](const Destination& each) { return each.fd == fd; });
    events_.failed(error, failed->name);
  });
}

Output::Destination& Output::add_destination(std::string name, int fd, Writer& writer) {
  return destinations_.emplace_back(loop_, std::move(name), fd, writer);
}

void Output::prepare_for(const Job& job) {
  Source source{job.id,    ++jobs_so_far_,  job.output_window,
                job.hosts, expand(job.map), writers_so_far_};
  writers_so_far_ += source.host_of_rank.size();
  for (const auto stream : {wire::Stream::out, wire::Stream::err}) {
    const auto& pattern = stream == wire::Stream::out ? request_.stdout_file : request_.stderr_file;
    if (pattern.empty() || (stream == wire::Stream::err && request_.merge_stderr)) continue;
    for (Rank rank = 0; rank < source.host_of_rank.size(); ++rank) {
      source.files.at(index_of(stream))
          .push_back(open_file(expand_pattern(pattern, values_for(source, rank, stream))));
    }
  }
  jobs_.emplace(job.id, std::move(source));
}

Output::Destination* Output::open_file(const std::string& path) {
  std::error_code seen_by_open;
  auto& destination = files_by_path_[std::filesystem::weakly_canonical(
      std::filesystem::absolute(path), seen_by_open)];
  if (destination != nullptr) return destination;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), seen_by_open);
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  if (fd < 0) throw bad_input("cannot create the output file {}: {}", path, os::explain(errno));
  return destination = &add_destination(path, fd, writers_.front());
}

PatternValues Output::values_for(const Source& job, Rank rank, wire::Stream stream) const {
  const auto host = job.host_of_rank.at(rank);
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  return {
      job.number, rank,   static_cast<std::uint32_t>(job.host_of_rank.size()), job.hosts[host].name,
      host,       stream, std::chrono::floor<std::chrono::seconds>(elapsed)};
}

void Output::write(DaemonId source, wire::Output output) {
  auto& job = jobs_.at(output.job);
  const auto size = output.bytes.size();
  Weaver::Piece piece{
      job.first_writer + output.rank,
      expand_pattern(request_.line_prefix, values_for(job, output.rank, output.stream)),
      std::move(output.bytes), output.stream};
  const auto& files = job.files.at(index_of(output.stream));
  auto* standard = standard_.at(index_of(output.stream));
  if (!files.empty() && request_.copy_to_terminal) standard->add(piece);
  (files.empty() ? standard : files.at(output.rank))->add(std::move(piece));
  acknowledge(job, source, size);
}

void Output::acknowledge(Source& job, DaemonId source, std::uint64_t bytes) {
  auto& owed = job.unacknowledged[source] += bytes;
  if (owed < job.window / 4) return;
  after_writers([this, source, news = wire::OutputWritten{job.id, std::exchange(owed, 0)}] {
    events_.written(source, news);
  });
}

void Output::show(const wire::Help& help) {
  if (!help.topic.empty() && !topics_shown_.insert(help.topic).second) return;
  standard_.at(index_of(wire::Stream::err))
      ->weaver.interject(help.text.substr(0, help.text.find_last_not_of('\n') + 1));
}

void Output::say(const std::string& message) {
  standard_.at(index_of(wire::Stream::err))->weaver.interject("bugle: " + message);
}

void Output::print(wire::Stream stream, std::string text) {
  auto& destination = *standard_.at(index_of(stream));
  destination.writer.write(destination.fd, std::move(text));
}

void Output::flush(const os::Task& done) {
  for (auto& destination : destinations_) destination.weaver.release_all();
  after_writers(done);
}

void Output::after_writers(const os::Task& done) {
  const auto left = std::make_shared<std::size_t>(writers_.size());
  for (auto& writer : writers_) {
    writer.then([left, done] {
      if (--*left == 0) done();
    });
  }
}

}  // namespace bugle::streams
