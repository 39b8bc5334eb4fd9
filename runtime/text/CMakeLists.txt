bugle_library(text SOURCES lines.cpp words.cpp USES fmt::fmt)
