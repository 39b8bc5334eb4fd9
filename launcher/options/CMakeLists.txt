bugle_library(options
  SOURCES
    app_file.cpp foreign_parameters.cpp help.cpp option.cpp orte_rules.cpp parser.cpp
    request.cpp variables.cpp
    table/control.cpp table/environment.cpp table/hosts.cpp table/parameters.cpp
    table/placement.cpp table/programs.cpp table/reports.cpp table/streams.cpp
  USES bugle::mca bugle::ras)
