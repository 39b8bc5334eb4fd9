bugle_library(job SOURCES environment.cpp job.cpp rank_map.cpp share.cpp USES bugle::text fmt::fmt)
