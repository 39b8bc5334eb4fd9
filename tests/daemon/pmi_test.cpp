#include <gmock/gmock.h>

#include <array>
#include <random>

#include "daemon/pmi/conversation.hpp"
#include "runtime/error.hpp"

namespace bugle::pmi {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string framed(const std::string& body) { return fmt::format("{:<6}{}", body.size(), body); }

class Peer {
 public:
  Peer(const JobContext& job, Rank rank)
      : conversation_(
            {job, rank, rank / 2, [this](const std::string& bytes) { heard_ += bytes; }}) {}

  std::string hear() { return std::exchange(heard_, {}); }

  std::string ask(std::string_view bytes) {
    conversation_.feed(bytes);
    return hear();
  }

  std::string ask2(const std::string& body) { return ask(framed(body)); }

 private:
  Conversation conversation_;
  std::string heard_;
};

// Ranks 0 and 1 run one program on one host, and rank 2 another on another.
class Pmi : public testing::Test, public RankEvents {
 protected:
  void joined(Rank rank) override { events.push_back(fmt::format("{} joined", rank)); }
  void finalized(Rank rank) override { events.push_back(fmt::format("{} finalized", rank)); }
  void aborted(Rank rank, int code, const std::string& message) override {
    events.push_back(fmt::format("{} aborted {} [{}]", rank, code, message));
  }

  void ask(Rank /*rank*/, wire::Question question, OnAnswer on_answer) override {
    questions.push_back(std::move(question));
    on_answer(answer);
  }

  KeyStore store_for(std::size_t size) {
    return {size, [this](const std::string& own, std::function<void(const std::string&)> done) {
              gathered += own;
              gathering.push_back(std::move(done));
              if (gathering.size() < stores.size()) return;
              const auto all = std::exchange(gathered, {});
              for (const auto& release : std::exchange(gathering, {})) release(all);
            }};
  }

  JobContext context_for(KeyStore& store) {
    return {"job", 3, 8, store, *this, [](const std::string& key) {
              return key == "PMI_process_mapping" ? std::optional("(vector)"s) : std::nullopt;
            }};
  }

  void fence() {
    for (auto& rank : ranks) rank.ask("cmd=barrier_in\n");
    for (auto& rank : ranks) rank.hear();
  }

  std::vector<std::string> events;
  std::vector<wire::Question> questions;
  wire::Answer answer;
  std::string gathered;
  std::vector<std::function<void(const std::string&)>> gathering;
  std::array<KeyStore, 2> stores{store_for(2), store_for(1)};
  std::array<JobContext, 2> hosts{context_for(stores[0]), context_for(stores[1])};
  std::array<Peer, 3> ranks{Peer(hosts[0], 0), Peer(hosts[0], 1), Peer(hosts[1], 2)};
};

TEST_F(Pmi, DescribesTheJobInVersion1) {
  auto& rank = ranks[2];
  EXPECT_EQ(rank.ask("cmd=init pmi_version=1 pmi_subversion=1\n"),
            "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1\n");
  EXPECT_EQ(rank.ask("cmd=get_maxes\n"),
            "cmd=maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024\n");
  EXPECT_EQ(rank.ask("cmd=get_appnum\n"), "cmd=appnum rc=0 appnum=1\n");
  EXPECT_EQ(rank.ask("cmd=get_universe_size\n"), "cmd=universe_size rc=0 size=8\n");
  EXPECT_EQ(rank.ask("cmd=get_my_kvsname\n"), "cmd=my_kvsname rc=0 kvsname=job\n");
  EXPECT_EQ(rank.ask("cmd=get kvsname=job key=PMI_process_mapping\n"),
            "cmd=get_result rc=0 value=(vector)\n");
  EXPECT_EQ(rank.ask("cmd=finalize\n"), "cmd=finalize_ack rc=0\n");
  EXPECT_THAT(events, ElementsAre("2 joined", "2 finalized"));
}

TEST_F(Pmi, DescribesTheJobInVersion2) {
  auto& rank = ranks[2];
  EXPECT_EQ(rank.ask("cmd=init pmi_version=2 pmi_subversion=0\n"),
            "cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0\n");
  EXPECT_THAT(rank.ask2("cmd=fullinit;pmirank=2;threaded=FALSE;"),
              HasSubstr(";rank=2;size=3;appnum=1;"));
  EXPECT_EQ(rank.ask2("cmd=job-getid;thrid=7;"),
            framed("cmd=job-getid-response;thrid=7;jobid=job;rc=0;"));
  EXPECT_THAT(rank.ask2("cmd=info-getjobattr;key=universeSize;"), HasSubstr("TRUE;value=8;"));
  EXPECT_THAT(rank.ask2("cmd=info-getjobattr;key=PMI_process_mapping;"), HasSubstr("=(vector);"));
  EXPECT_THAT(rank.ask2("cmd=info-getjobattr;key=other;"), HasSubstr("found=FALSE;rc=0;"));
  EXPECT_EQ(rank.ask("    13cmd=finalize;"), framed("cmd=finalize-response;rc=0;"));
  EXPECT_THAT(events, ElementsAre("2 joined", "2 finalized"));
}

TEST_F(Pmi, AnswersAlikeInAnyChunks) {
  const auto requests = "cmd=put kvsname=job key=k value=a b\n" + framed("cmd=kvs-get;key=k;") +
                        "mcmd=spawn\nnprocs=1\ntotspawns=1\nspawnssofar=1\nendcmd\ncmd=get key=k\n";
  const auto answers = "cmd=put_result rc=0\n" +
                       framed("cmd=kvs-get-response;found=TRUE;value=a b;rc=0;") +
                       "cmd=spawn_result rc=0\ncmd=get_result rc=0 value=a b\n";
  for (std::size_t chunk = 1; chunk <= requests.size(); ++chunk) {
    std::string heard;
    for (std::size_t at = 0; at < requests.size(); at += chunk) {
      heard += ranks[0].ask(requests.substr(at, chunk));
    }
    ASSERT_EQ(heard, answers) << "in chunks of " << chunk;
  }
}

TEST_F(Pmi, ReleasesAFenceOnlyWhenEveryRankOfEveryHostIsIn) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(ranks[0].ask("cmd=barrier_in\n"), IsEmpty());
    EXPECT_THAT(ranks[2].ask2("cmd=kvs-fence;"), IsEmpty());
    EXPECT_THAT(ranks[0].hear(), IsEmpty());
    EXPECT_EQ(ranks[1].ask("cmd=barrier_in\n"), "cmd=barrier_out rc=0\n");
    EXPECT_EQ(ranks[0].hear(), "cmd=barrier_out rc=0\n");
    EXPECT_EQ(ranks[2].hear(), framed("cmd=kvs-fence-response;rc=0;"));
  }
}

TEST_F(Pmi, CarriesValuesUnchangedToOtherHostsAtAFence) {
  for (const std::string value : {"", " two  words ", "key=x value=y", "a;b", "\xff\t"}) {
    ranks[0].ask("cmd=put kvsname=job key=k value=" + value + '\n');
    fence();
    EXPECT_EQ(ranks[2].ask("cmd=get kvsname=job key=k\n"),
              "cmd=get_result rc=0 value=" + value + '\n');
  }
}

TEST_F(Pmi, SharesEachKeyOnlyOnce) {
  ranks[2].ask("cmd=put key=k value=v\n");
  fence();
  ranks[2].ask("cmd=barrier_in\n");
  EXPECT_THAT(gathering, testing::SizeIs(1));
  EXPECT_THAT(gathered, IsEmpty());
}

TEST_F(Pmi, DoublesSemicolonsInVersion2Alone) {
  ranks[2].ask2("cmd=kvs-put;key=a;;b;value=;;x=;;;;y;;;");
  fence();
  EXPECT_EQ(ranks[0].ask("cmd=get key=a;b\n"), "cmd=get_result rc=0 value=;x=;;y;\n");
  EXPECT_EQ(ranks[0].ask2("cmd=kvs-get;jobid=;srcid=-1;key=a;;b;"),
            framed("cmd=kvs-get-response;found=TRUE;value=;;x=;;;;y;;;rc=0;"));
}

TEST_F(Pmi, NeverBreaksAVersion1LineWithAValue) {
  ranks[0].ask2("cmd=kvs-put;key=k;value=a\nb;");
  EXPECT_THAT(ranks[1].ask("cmd=get key=k\n"), StartsWith("cmd=get_result rc=-1"));
}

TEST_F(Pmi, StoresUpToItsLimitsAndNoFurther) {
  const std::string key(max_key_bytes, 'k');
  const std::string value(max_value_bytes, 'v');
  const auto expect_stored = [&](const std::string& name, const std::string& text, bool stored) {
    const auto* code = stored ? "rc=0" : "rc=-1";
    EXPECT_THAT(ranks[0].ask(fmt::format("cmd=put key={} value={}\n", name, text)),
                HasSubstr(code));
    EXPECT_THAT(ranks[0].ask2(fmt::format("cmd=kvs-put;key={};value={};", name, text)),
                HasSubstr(code));
    EXPECT_EQ(stores[0].get(name).has_value(), stored);
  };
  expect_stored(key, value, true);
  expect_stored(key + 'k', "v", false);
  expect_stored("k", value + 'v', false);
  expect_stored("", "v", false);
  expect_stored("k", "a\0b"s, false);
}

TEST_F(Pmi, KeepsANodeAttributeOnItsHostAndWakesThoseWhoWait) {
  const auto found = framed("cmd=info-getnodeattr-response;found=TRUE;value=v;rc=0;");
  EXPECT_THAT(ranks[0].ask2("cmd=info-getnodeattr;key=k;wait=FALSE;"), HasSubstr("found=FALSE"));
  EXPECT_THAT(ranks[0].ask2("cmd=info-getnodeattr;key=k;wait=TRUE;"), IsEmpty());
  ranks[1].ask2("cmd=info-putnodeattr;key=other;value=w;");
  EXPECT_THAT(ranks[0].hear(), IsEmpty());
  ranks[1].ask2("cmd=info-putnodeattr;key=k;value=v;");
  EXPECT_EQ(ranks[0].hear(), found);
  EXPECT_EQ(ranks[1].ask2("cmd=info-getnodeattr;key=k;wait=TRUE;"), found);
  fence();
  EXPECT_THAT(ranks[2].ask2("cmd=info-getnodeattr;key=k;wait=FALSE;"), HasSubstr("found=FALSE"));
}

TEST_F(Pmi, ReportsAnAbortAndGivesNoAnswer) {
  EXPECT_THAT(ranks[0].ask("cmd=abort exitcode=42\n"), IsEmpty());
  EXPECT_THAT(ranks[1].ask("cmd=abort\n"), IsEmpty());
  EXPECT_THAT(ranks[2].ask2("cmd=abort;isworld=TRUE;msg=a;; b;"), IsEmpty());
  EXPECT_THAT(events, ElementsAre("0 aborted 42 []", "1 aborted 1 []", "2 aborted 1 [a; b]"));
}

TEST_F(Pmi, RefusesWhatItLacksWithoutHanging) {
  auto& rank = ranks[0];
  EXPECT_THAT(rank.ask("cmd=init pmi_version=3\n"), StartsWith("cmd=response_to_init rc=-1"));
  EXPECT_THAT(rank.ask("cmd=get key=absent\n"), StartsWith("cmd=get_result rc=-1"));
  answer.verdict = wire::Verdict::not_found;
  EXPECT_THAT(rank.ask("cmd=lookup_name service=s\n"), StartsWith("cmd=lookup_result rc=1"));
  EXPECT_THAT(rank.ask2("cmd=name-lookup;name=s;"), HasSubstr("cmd=name-lookup-response;rc=-1;"));
  EXPECT_THAT(events, IsEmpty());
}

TEST_F(Pmi, ReadsTheSameSpawnInBothVersions) {
  EXPECT_THAT(
      ranks[0].ask("mcmd=spawn\nnprocs=2\nexecname=./a\ntotspawns=2\nspawnssofar=1\narg1=b; c=d\n"
                   "preput_key_0=PARENT_ROOT_PORT_NAME\npreput_val_0=p\nendcmd\n"),
      IsEmpty());
  EXPECT_EQ(ranks[0].ask("mcmd=spawn\nnprocs=1\nexecname=e\ntotspawns=2\nspawnssofar=2\n"
                         "info_key_0=host\ninfo_val_0=h\nendcmd\n"),
            "cmd=spawn_result rc=0\n");
  answer.job_name = "child";
  EXPECT_THAT(ranks[1].ask2("cmd=spawn;ppkey0=PARENT_ROOT_PORT_NAME;ppval0=p;subcmd=./a;maxprocs=2;"
                            "argv0=b;; c=d;subcmd=e;maxprocs=1;infokey0=host;infoval0=h;"),
              HasSubstr("cmd=spawn-response;jobid=child;rc=0;"));
  using testing::FieldsAre;
  using testing::Pair;
  const auto spawn = testing::VariantWith<wire::Spawn>(FieldsAre(
      ElementsAre(FieldsAre(ElementsAre("./a", "b; c=d"), 2, IsEmpty(), IsEmpty()),
                  FieldsAre(ElementsAre("e"), 1, ElementsAre(Pair("host", "h")), IsEmpty())),
      ElementsAre(Pair("PARENT_ROOT_PORT_NAME", "p")), 0, true));
  EXPECT_THAT(questions, ElementsAre(spawn, spawn));
}

TEST_F(Pmi, RefusesKeysOnceTheStoreIsFull) {
  ASSERT_FALSE(stores[0].put_for_host("key", std::string(max_store_bytes, 'v')));
  EXPECT_EQ(ranks[0].ask("cmd=put key=k value=v\n"),
            "cmd=put_result rc=-1 msg=the_store_is_full\n");
}

TEST_F(Pmi, TakesGarbageForAnError) {
  for (const auto& garbage :
       {"hello\n"s, "cmd=dance\n"s, "\xff\xfe\0\n"s, "12ab  "s, "      "s, "999999"s,
        framed("cmd=finalize"), framed("key=k;"), std::string(max_request_bytes + 1, 'x')}) {
    EXPECT_THROW(Peer(hosts[0], 0).ask(garbage), Error) << garbage.substr(0, 20);
  }
}

TEST_F(Pmi, AnswersADamagedRequestOrThrowsAnError) {
  const auto sound = framed("cmd=kvs-put;key=a;;b;value=c;") + "cmd=put key=a value=b\n";
  const auto letters = " \n=;09x\0\xff"s;
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    auto bytes = sound;
    bytes[random() % bytes.size()] = letters[random() % letters.size()];
    try {
      EXPECT_THAT(Peer(hosts[0], 0).ask(bytes), testing::AnyOf(IsEmpty(), HasSubstr("rc=")));
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), status::runtime_failure);
    }
  }
}

}  // namespace
}  // namespace bugle::pmi
