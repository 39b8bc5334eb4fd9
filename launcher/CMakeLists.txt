add_subdirectory(ras)
add_subdirectory(rmaps)
add_subdirectory(options)

bugle_library(launcher
  SOURCES admission.cpp equipment.cpp first_job.cpp hfi_seats.cpp inquest.cpp launch.cpp
          lifecycle.cpp plan_report.cpp planner.cpp roll_call.cpp slot_plan.cpp spawns.cpp
          stuck_report.cpp timeline.cpp user_signals.cpp
          direct/door.cpp direct/meeting.cpp direct/step.cpp direct/task.cpp
          dvm/connection.cpp dvm/contact_file.cpp
          head/head.cpp head/names.cpp head/slots.cpp
          hints/hints.cpp hints/open_mpi.cpp
          streams/input.cpp streams/output.cpp streams/pattern.cpp streams/weaver.cpp
          streams/writer.cpp
  USES bugle::daemon bugle::ess bugle::fabric_engines bugle::options bugle::ras bugle::rmaps
       bugle::transport nlohmann_json::nlohmann_json)

bugle_program(bugle SOURCES main.cpp singleton_spawn.cpp USES bugle::launcher)
bugle_program(bugle-dvm SOURCES dvm/main.cpp dvm/stand.cpp USES bugle::launcher)
add_subdirectory(info)
