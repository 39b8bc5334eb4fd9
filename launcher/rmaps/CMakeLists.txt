bugle_library(rmaps
  SOURCES
    binder.cpp cpu_list.cpp drawing.cpp fabric_order.cpp gpus.cpp host_picture.cpp machine.cpp
    mapper.cpp policy.cpp rank_list.cpp ranking.cpp rooms.cpp seating.cpp shares.cpp syntax.cpp
    blocks.cpp ppr.cpp rank_file.cpp round_robin.cpp seq.cpp
  USES bugle::fabric bugle::job bugle::mca bugle::text Boost::headers)
