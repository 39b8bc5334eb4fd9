#include "daemon/ranks/rank_streams.hpp"

#include <unistd.h>

namespace bugle::ranks {

RankStreams::RankStreams(os::Loop& loop, overlay::Router& router, const Share& share)
    : loop_(loop),
      router_(router),
      job_(share.job()),
      window_(job_.output_window),
      input_(loop, [this](std::uint64_t bytes, bool wants_more) {
        router_.send(root_daemon, wire::InputTaken{job_.id, bytes, wants_more});
      }) {
  for (const auto rank : share.ranks()) {
    if (job_.input == InputMode::relayed_to_all ||
        (is_relayed_to_one(job_.input) && rank == job_.input_rank)) {
      relayed_inputs_[rank] = input_.open(job_.input == InputMode::relayed_from_terminal);
    }
  }
}

RankDescriptors RankStreams::open(Rank rank) {
  if (job_.input == InputMode::tasks) return {os::open_null(), os::open_null(), os::open_null()};
  if (job_.input == InputMode::terminal) {
    return {os::duplicate(STDIN_FILENO), os::duplicate(STDOUT_FILENO),
            os::duplicate(STDERR_FILENO)};
  }
  auto out = open_output(rank, wire::Stream::out);
  auto err = job_.merge_stderr ? os::duplicate(out.get()) : open_output(rank, wire::Stream::err);
  return {open_input(rank), std::move(out), std::move(err)};
}

os::Descriptor RankStreams::open_input(Rank rank) {
  if (auto relayed = relayed_inputs_.extract(rank)) return std::move(relayed.mapped());
  const bool inherits = (job_.input == InputMode::inherited || shares_terminal(job_.input)) &&
                        rank == job_.input_rank;
  return inherits ? os::duplicate(STDIN_FILENO) : os::open_null();
}

os::Descriptor RankStreams::open_output(Rank rank, wire::Stream stream) {
  auto pipe = os::make_pipe();
  outputs_[rank].emplace_back(
      loop_, std::move(pipe.reader), window_, [this, rank, stream](std::string bytes) {
        router_.send(root_daemon, wire::Output{job_.id, rank, stream, std::move(bytes)});
      });
  return std::move(pipe.writer);
}

void RankStreams::drain(Rank rank) {
  for (auto& pipe : outputs_[rank]) pipe.drain();
}

void RankStreams::drain_all() {
  for (const auto& [rank, pipes] : outputs_) drain(rank);
}

}  // namespace bugle::ranks
