bugle_library(text SOURCES lines.cpp ranges.cpp words.cpp USES fmt::fmt)
