#pragma once

#include <psm2.h>
#include <psm2_mq.h>

#include "transport/hfi/choice.hpp"
#include "transport/loading.hpp"

namespace bugle::hfi {

// libpsm2, loaded and started. It prints no errors and ends no process over them.
class Psm2 {
  os::ScopedVariable quiet_{"PSM2_NO_VERBOSE_ERRORS", "1"};  // read at each error
  transport::SharedLibrary library_{"libpsm2.so.2"};

 public:
  struct Opened {
    psm2_ep_t endpoint;
    psm2_epid_t id;
    UnitId unit;
  };

  Psm2();

  // On the first of `units` that gives a context. The library tries each four times.
  Opened open(const UnitOrder& units, const Request& request) const;

  // The library's own words about `code`.
  std::string explain(psm2_error_t code) const;

  BUGLE_IMPORT(library_, psm2_ep_close);
  BUGLE_IMPORT(library_, psm2_ep_connect);
  BUGLE_IMPORT(library_, psm2_ep_open);
  BUGLE_IMPORT(library_, psm2_ep_open_opts_get_defaults);
  BUGLE_IMPORT(library_, psm2_error_get_string);
  BUGLE_IMPORT(library_, psm2_error_register_handler);
  BUGLE_IMPORT(library_, psm2_finalize);
  BUGLE_IMPORT(library_, psm2_info_query);
  BUGLE_IMPORT(library_, psm2_init);
  BUGLE_IMPORT(library_, psm2_mq_cancel);
  BUGLE_IMPORT(library_, psm2_mq_init);
  BUGLE_IMPORT(library_, psm2_mq_ipeek_dequeue_multi);
  BUGLE_IMPORT(library_, psm2_mq_irecv);
  BUGLE_IMPORT(library_, psm2_mq_isend);
  BUGLE_IMPORT(library_, psm2_mq_send);
  BUGLE_IMPORT(library_, psm2_mq_test);
  BUGLE_IMPORT(library_, psm2_setopt);
};

}  // namespace bugle::hfi
