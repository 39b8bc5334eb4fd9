#pragma once

#include <boost/interprocess/streams/bufferstream.hpp>
#include <boost/pfr/core.hpp>
#include <cereal/archives/portable_binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <ostream>
#include <streambuf>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/job/topology.hpp"

// Plain structs to bytes and back, with no code in the structs. Slow to compile: include it only
// in a file that does nothing else.
namespace cereal {

// cereal makes room for a count of elements before it reads any. Each takes at least a byte.
struct BoundedInputArchive : PortableBinaryInputArchive {
  BoundedInputArchive(std::istream& stream, std::size_t size)
      : PortableBinaryInputArchive(stream), bytes(size) {}
  std::size_t bytes;
};

// cereal would copy any byte into it.
inline void load(PortableBinaryInputArchive& archive, bool& value) {
  std::uint8_t byte = 0;
  archive(byte);
  value = byte != 0;
}

template <class Count>
void epilogue(PortableBinaryInputArchive& archive, const SizeTag<Count>& count) {
  if (count.size > static_cast<BoundedInputArchive&>(archive).bytes) {
    throw Exception("a count is larger than its message");
  }
}

template <class Archive, class Struct>
requires(std::is_class_v<Struct>&& std::is_aggregate_v<Struct> &&
         !requires(Struct s) { s.begin(); }) void serialize(Archive& archive, Struct& value) {
  boost::pfr::for_each_field(value, [&](auto& field) { archive(field); });
}

// GCC 12 crashes counting the fields of this one.
template <class Archive>
void serialize(Archive& archive, bugle::Topology& topology) {
  archive(topology.levels, topology.gpus, topology.granted_gpus);
}

}  // namespace cereal

namespace bugle::wire {

// A string stream doubles its way up to a long field's size, and faults in every step.
struct Appender : std::streambuf {
  std::streamsize xsputn(const char* data, std::streamsize size) override {
    bytes.append(data, size);
    return size;
  }
  std::string bytes;
};

template <class Value>
std::string to_bytes(const Value& value) {
  Appender appender;
  std::ostream stream(&appender);
  cereal::PortableBinaryOutputArchive{stream}(value);
  return std::move(appender.bytes);
}

template <class Value>
Value from_bytes(std::string_view bytes) {
  boost::interprocess::ibufferstream stream(bytes.data(), bytes.size());
  Value value;
  cereal::BoundedInputArchive{stream, bytes.size()}(value);
  return value;
}

}  // namespace bugle::wire
