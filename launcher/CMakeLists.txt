add_subdirectory(ras)
add_subdirectory(rmaps)
add_subdirectory(options)

bugle_library(launcher
  SOURCES hfi_seats.cpp launch.cpp lifecycle.cpp plan_report.cpp planner.cpp roll_call.cpp
          timeline.cpp
          direct/door.cpp direct/meeting.cpp direct/step.cpp direct/task.cpp
          hints/hints.cpp hints/open_mpi.cpp
          streams/input.cpp streams/output.cpp streams/pattern.cpp streams/weaver.cpp
          streams/writer.cpp
  USES bugle::daemon bugle::ess bugle::fabric_engines bugle::options bugle::ras bugle::rmaps
       bugle::transport nlohmann_json::nlohmann_json)

bugle_program(bugle SOURCES main.cpp USES bugle::launcher)
add_subdirectory(info)
