bugle_library(job SOURCES environment.cpp USES fmt::fmt)
