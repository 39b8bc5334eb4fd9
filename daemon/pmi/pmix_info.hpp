#pragma once

#include <pmix.h>
#include <pmix_server.h>

#include <cstdint>
#include <memory>
#include <string>

#include "runtime/job/share.hpp"

namespace bugle::pmi {

// An array of PMIx attributes, built by typed calls.
class InfoList {
 public:
  InfoList() : list_(::PMIx_Info_list_start()) {}
  InfoList(const InfoList&) = delete;
  InfoList& operator=(const InfoList&) = delete;
  ~InfoList();

  void add(const char* key, const void* value, pmix_data_type_t type);
  void add_flag(const char* key) { add(key, nullptr, PMIX_BOOL); }
  void add(const char* key, std::uint16_t value) { add(key, &value, PMIX_UINT16); }
  void add(const char* key, std::uint32_t value) { add(key, &value, PMIX_UINT32); }
  void add(const char* key, const std::string& value) { add(key, value.c_str(), PMIX_STRING); }
  void add(const char* key, InfoList& inner) { add(key, &inner.finish(), PMIX_DATA_ARRAY); }
  void add_rank(const char* key, pmix_rank_t value) { add(key, &value, PMIX_PROC_RANK); }

  // Once, after the last add.
  const pmix_data_array_t& finish();

  // Answers a request with it, and frees it when the library has done.
  static void lend(std::unique_ptr<InfoList> list, pmix_info_cbfunc_t callback, void* context);

 private:
  void* list_;
  pmix_data_array_t array_{};
};

// As the library would send it.
std::string pack(const void* value, pmix_data_type_t type);

// All that the MPI libraries ask of a namespace. `folder` is the job's own, for their files.
void describe_job(InfoList& info, const Share& share, const std::string& folder,
                  const CpuSet& all_cpus);

}  // namespace bugle::pmi
