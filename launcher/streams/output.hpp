#pragma once

#include <unistd.h>

#include <array>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "launcher/options/request.hpp"
#include "launcher/streams/pattern.hpp"
#include "launcher/streams/weaver.hpp"
#include "launcher/streams/writer.hpp"

namespace bugle::streams {

// Where the ranks' output and Bugle's own messages go.
class Output {
 public:
  struct Events {
    std::function<void(DaemonId, wire::OutputWritten)> written;
    std::function<void(int error, const std::string& destination)> failed;
  };

  Output(os::Loop& loop, options::OutputRequest request, Events events);

  // Creates the files, so that a bad path stops the job before it starts.
  void prepare_for(const Job& job);
  void forget(JobId job) { jobs_.erase(job); }

  void write(DaemonId source, wire::Output output);
  void show(const wire::Help& help);
  void say(const std::string& message);
  void print(wire::Stream stream, std::string text);

  // Runs `done` once everything so far is written, or has failed to be.
  void flush(const os::Task& done);

 private:
  struct Destination {
    Destination(os::Loop& loop, std::string its_name, int its_fd, Writer& its_writer);
    void add(Weaver::Piece piece);

    std::string name;
    int fd;
    Writer& writer;
    Weaver weaver;
    os::Timer patience;
  };

  struct Source {
    JobId id;
    std::uint32_t number;  // among this launch's, from 1
    std::uint32_t window;
    std::vector<JobHost> hosts;
    std::vector<HostIndex> host_of_rank;
    Rank first_writer;  // the weavers number the ranks of all jobs in one row
    std::array<std::vector<Destination*>, 2> files = {};  // by stream, then by rank
    std::map<DaemonId, std::uint64_t> unacknowledged = {};
  };

  Destination& add_destination(std::string name, int fd, Writer& writer);
  Writer& add_writer();
  Destination* open_file(const std::string& path);
  PatternValues values_for(const Source& job, Rank rank, wire::Stream stream) const;
  void acknowledge(Source& job, DaemonId source, std::uint64_t bytes);
  void after_writers(const os::Task& done);

  os::Loop& loop_;
  options::OutputRequest request_;
  Events events_;
  // A copy: standard error itself is muted for a moment, whenever OpenPMIx starts.
  os::Descriptor errors_ = os::duplicate(STDERR_FILENO);
  std::list<Writer> writers_;
  std::list<Destination> destinations_;
  std::array<Destination*, 2> standard_{};  // by stream

  std::map<std::string, Destination*> files_by_path_;

  std::set<std::string> topics_shown_;

  std::map<JobId, Source> jobs_;
  std::uint32_t jobs_so_far_ = 0;
  Rank writers_so_far_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace bugle::streams
