#include "io/reading.h"

namespace spargo::io {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kPattern = "3x3 f64: (0,1)=1 (2,0)=1";
constexpr const char* kWeighted = "3x3 f64: (0,1)=0.5 (2,0)=4";

TEST(EdgeList, TwoIntegerColumnsAreASquarePatternFromZero) {
  for (const char* text : {
           "0 1\n2 0",
           "# Directed graph\r\n# Nodes: 3 Edges: 2\r\n# FromNodeId\tToNodeId\r\n0\t1\r\n2\t0\r\n",
           "0.000e+00 1.000e+00\n2.000e+00 0.000e+00\n",
           "0 1 {}\n2 0 {'colour': 'red, or so'}\n",
           "\xef\xbb\xbfsep=;\r\nMy graph;\r\n;\r\nnode_1;node_2\r\n0;1\r\n;\r\n2;0\r\n",
           "\"0\", \"1\",\n\"2\", \"0\", # back\n",
           ",,\n,0,1\n,2,0\n",
           "Target Node\tSource Node\n1\t0\n0\t2\n",
           "source,target,kind\n0,1,friend\n2,0,foe\n",
           ",u,v\n0,0,1\n1,2,0\n",
           "\"from\" \"to\"\n\"1\" 0 1\n\"2\" 2 0\n",
       })
    EXPECT_EQ(outcome("g.txt", text), kPattern) << text;
  EXPECT_EQ(outcome("g.csv", "1,2\n3,1\n", {.base = Base::One}), kPattern);
  EXPECT_EQ(outcome("g.txt", "# base 1\n1 2\n3 1\n"), kPattern);
  EXPECT_EQ(outcome("g.txt", "2 0\n1 1\n"), "3x3 f64: (1,1)=1 (2,0)=1");
}

TEST(EdgeList, WeightsNeedANameAnOptionOrAHeader) {
  const std::string text = "# u v w\n0 1 0.5\n2 0 4\n";
  EXPECT_THAT(outcome("g.txt", text), AllOf(StartsWith("g.txt:2: a table of 3 columns"),
                                            HasSubstr("'edges'"), HasSubstr("'frostt'")));
  EXPECT_EQ(outcome("g.edges", text), kWeighted);
  EXPECT_EQ(outcome("g.tns", text, {.kind = FileFormat::Edges}), kWeighted);
  EXPECT_EQ(outcome("g.txt", text, {.kind = FileFormat::UnweightedEdges}), kPattern);
  EXPECT_EQ(outcome("g.csv", "0,1,0.5,1289241911\n2,0,4,1289241942\n", {.kind = FileFormat::Edges}),
            kWeighted);
  for (const char* stated : {
           "0 1 {'weight': np.float64(0.5)}\n2 0 {'day': 3, 'weight': 4}\n",
           "Source,Target,Type,Id,Label,Weight\n0,1,Directed,0,\"a, b\",0.5\n2,0,Directed,1,,4\n",
           "u\tv\tweight\n0\t1\t0,500\n2\t0\t4,0\n",
           "source;target;weight\n0;1;0,5\n2;0;4\n",
       })
    EXPECT_EQ(outcome("g.txt", stated), kWeighted) << stated;
}

TEST(EdgeList, FollowsKonectsHeader) {
  EXPECT_EQ(outcome("out.g", "% asym posweighted\n1 2 0.5 1001\n3\t1 4 1002\n"), kWeighted);
  EXPECT_EQ(outcome("out.g", "% sym unweighted\n% 2 3 3\n1 2 \n2 2 \n"),
            "3x3 f64: (0,1)=1 (1,0)=1 (1,1)=1");
  EXPECT_EQ(outcome("out.g", "% bip unweighted\n1 4\n"), "1x4 f64: (0,3)=1");
  EXPECT_EQ(outcome("out.g", "% asym unweighted\n1 0\n"),
            "out.g:2: an index is 0, but the base is 1");
}

TEST(EdgeList, DropsNoRowAndNoCellSilently) {
  EXPECT_THAT(outcome("g.txt", "# nothing\n"), HasSubstr("holds no data"));
  EXPECT_THAT(outcome("g.txt", "ann bob\nbob eve\n"), HasSubstr("must be numbered"));
  EXPECT_THAT(outcome("g.txt", "ann 1\n1 2\n"), StartsWith("g.txt:1: 'ann 1' is neither"));
  EXPECT_THAT(outcome("g.txt", "1\n2\n"), HasSubstr("one column"));
  EXPECT_THAT(outcome("g.txt", "1 2.5\n"),
              HasSubstr("not a whole number, so this is no edge list"));
  EXPECT_THAT(outcome("g.txt", "0 1\n1 2 3\n"), StartsWith("g.txt:2: expected 2 numbers"));
  EXPECT_THAT(outcome("g.csv", "0,1\n1,2,3\n"), StartsWith("g.csv:2: column 3 holds '3'"));
  EXPECT_EQ(outcome("g.csv", "0,1\n,2\n"), "g.csv:2: the source is missing from column 1");
  EXPECT_EQ(outcome("g.csv", "0,1\n#N/A,2\n"), "g.csv:2: '#N/A' is not a number");
  EXPECT_THAT(outcome("g.csv", "u,v,weight\n0,1,\"1,500\"\n"), HasSubstr("'1,500' has a comma"));
  EXPECT_THAT(outcome("g.csv", "from,to,year\n0,1,1999\n"), HasSubstr("a table of 3 columns"));
}

}  // namespace
}  // namespace spargo::io
