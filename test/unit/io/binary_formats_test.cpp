#include "io/npy.h"
#include "io/reading.h"
#include "io/zip_writer.h"
#include "testing/device_test.h"
#include "testing/scratch.h"

namespace spargo::io {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kMatrix = "2x4 f64: (0,0)=1 (0,1)=2 (1,0)=3 (1,1)=4 (1,3)=5";

std::string bytesOf(const std::string& name) {
  return testing::contentsOf("test/unit/io/data/" + name);
}

std::string sample(const std::string& name, std::optional<ElementType> type = {}) {
  return outcome(name, bytesOf(name), {type});
}

/// As `name` compresses them.
std::string packed(const std::string& name, const std::string& bytes) {
  const testing::Scratch scratch;
  OutputFile out(scratch / name);
  out.write(bytes);
  out.commit();
  return testing::contentsOf(scratch / name);
}

std::string zipped(const std::vector<std::pair<std::string, std::string>>& members) {
  const testing::Scratch scratch;
  OutputFile out(scratch / "a.zip");
  ZipWriter zip(out);
  for (const auto& [name, contents] : members)
    zip.add(name, {contents});
  zip.finish();
  out.commit();
  return testing::contentsOf(scratch / "a.zip");
}

std::string npyOf(const Indices& shape, const Indices& items) {
  return npyHeader("<i8", shape)
      .append(reinterpret_cast<const char*>(items.data()), 8 * items.size());
}

/// As `outcome`, through a file.
std::string fileOutcome(const std::string& name, const std::string& bytes) {
  const testing::Scratch scratch;
  try {
    return show(readFile(scratch.write(name, bytes)));
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Npy, ReadsAnyOrderOfBytesAndElements) {
  EXPECT_EQ(sample("fortran_big_endian.npy"), "2x3x2 f32: 0 1 2 3 4 5 6 7 8 9 10 11");
  EXPECT_EQ(sample("complex_big_endian.npy"), "1 complex<f64>: 1 2");
  EXPECT_EQ(sample("unsigned.npy"), "2 unsigned i8: 0 255");
  EXPECT_EQ(sample("unsigned.npy", ElementType::F32), "2 f32: 0 255");
}

TEST(Npy, NamesTheCauseOfAFault) {
  EXPECT_THAT(sample("strings.npy"), StartsWith("strings.npy: the dtype '<U1' is not supported"));
  EXPECT_EQ(sample("unsigned.npy", ElementType::I8), "unsigned.npy: the value 255 does not fit i8");
  EXPECT_THAT(sample("complex_big_endian.npy", ElementType::F64), HasSubstr("values are complex"));
  EXPECT_THAT(outcome("a.npy", "1 2 3"), StartsWith("a.npy: not a .npy file"));
  EXPECT_THAT(outcome("a.npy", npyHeader("<f8", Indices{2}) + "12345678"),
              HasSubstr("it has 8 of the 16 bytes"));
  EXPECT_THAT(outcome("a.npy", npyHeader("|i1", Indices{1}) + "12"),
              HasSubstr("more data follows"));
  EXPECT_THAT(outcome("a.npy", npyHeader("<f8", Indices{1L << 40, 1L << 40})),
              HasSubstr("elements need"));
}

TEST(Npz, ReadsEachOfSciPysFormats) {
  for (const char* name : {"csr.npz", "csc.npz", "coo.npz", "dia.npz"})
    EXPECT_EQ(sample(name), kMatrix) << name;
  EXPECT_EQ(sample("bsr.npz"), "2x4 f64: (0,0)=1 (0,1)=2 (1,0)=3 (1,1)=4 (1,2)=0 (1,3)=5");
  EXPECT_EQ(sample("dense.npz"), "2x4 f64: 1 2 0 0 3 4 0 5");
}

TEST(Npz, NamesTheCauseOfAFault) {
  EXPECT_THAT(sample("two_arrays.npz"), HasSubstr("a single array, but found 2 arrays"));
  std::string bytes = bytesOf("csr.npz");
  EXPECT_THAT(outcome("a.npz", bytes.substr(0, 300)), HasSubstr("truncated"));
  bytes[bytes.find('\n', bytes.find("descr")) + 1] ^= 1;
  EXPECT_THAT(outcome("a.npz", bytes), HasSubstr("CRC"));
}

TEST(Npz, RefusesArraysThatContradictEachOther) {
  const auto csr = [](const Indices& positions, const Indices& columns) {
    return outcome("a.npz", zipped({{"format.npy", npyHeader("|S3", {}) + "csr"},
                                    {"shape.npy", npyOf({2}, {2, 2})},
                                    {"data.npy", npyOf({2}, {7, 8})},
                                    {"indptr.npy", npyOf({3}, positions)},
                                    {"indices.npy", npyOf({2}, columns)}}));
  };
  EXPECT_EQ(csr({0, 0, 1}, {1, 9}), "2x2 i64: (1,1)=7");
  EXPECT_EQ(csr({0, 1, 2}, {0, 2}), "a.npz: the index 2 is outside 0 to 1");
  EXPECT_THAT(csr({0, 2, 1}, {0, 1}), HasSubstr("'indptr' does not fit"));
  EXPECT_THAT(csr({0, 1, 3}, {0, 1}), HasSubstr("'indptr' does not fit"));
}

TEST(Npz, TakesNoFillValueButZero) {
  const auto filled = [](std::int64_t value) {
    return outcome("a.npz", zipped({{"data.npy", npyOf({1}, {5})},
                                    {"shape.npy", npyOf({2}, {2, 2})},
                                    {"fill_value.npy", npyOf({}, {value})},
                                    {"coords.npy", npyOf({2, 1}, {0, 1})}}));
  };
  EXPECT_EQ(filled(0), "2x2 i64: (0,1)=5");
  EXPECT_THAT(filled(1), StartsWith("a.npz: the array's fill_value is 1"));
}

TEST(Archives, GiveTheirOneMatrix) {
  EXPECT_EQ(fileOutcome("a.tgz", bytesOf("tiny.tar.gz")), kMatrix);
  const std::string edge = "2x2 f64: (0,1)=1";
  EXPECT_EQ(
      outcome("a.zip", zipped({{"README", "0 0"}, {"g.txt", "0 1"}, {"__MACOSX/._g.txt", ""}})),
      edge);
  EXPECT_EQ(outcome("a.zip", zipped({{"a.html", "<p>"}, {"b.html", ""}, {"g.edges", "0 1"}})),
            edge);
  EXPECT_EQ(outcome("a.zip", zipped({{"g/meta.g", "name"}, {"g/out.g", "% asym unweighted\n1 2"}})),
            edge);
  EXPECT_THAT(outcome("a.zip", zipped({{"a.edges", "0 1"}, {"b.edges", "0 1"}})),
              HasSubstr("several files, such as 'a.edges' and 'b.edges'"));
  EXPECT_THAT(outcome("a.zip", zipped({{"g.edges", "0 1\n0"}})), StartsWith("a.zip: g.edges:2: "));
}

TEST(CompressedFiles, JoinStreamsAndNoticeALostEnd) {
  for (const std::string name : {"a.mtx.gz", "a.mtx.bz2", "a.mtx.xz", "a.mtx.zst"}) {
    const std::string whole =
        packed(name, "%%MatrixMarket matrix array real general\n2 1\n1\n") + packed(name, "2\n");
    EXPECT_EQ(fileOutcome("any", whole), "2x1 f64: 1 2") << name;
    EXPECT_THAT(fileOutcome(name, whole.substr(0, whole.size() - 3)),
                HasSubstr("the compressed data is truncated"))
        << name;
    EXPECT_THAT(fileOutcome(name, packed(name, "")), HasSubstr("found an empty file"));
  }
  EXPECT_EQ(fileOutcome("g.gz", packed("g.gz", packed("g.gz", "0 0"))), "1x1 f64: (0,0)=1");
  EXPECT_EQ(fileOutcome("g.Z", packed("g.Z", "0 0\n")), "1x1 f64: (0,0)=1");
}

TEST(CompressedFiles, NoticeAWrongChecksum) {
  for (std::string bytes : {packed("a.gz", "0 1\n"), bytesOf("tiny.tar.gz")}) {
    bytes[bytes.size() - 6] ^= 1;
    EXPECT_THAT(fileOutcome("a.gz", bytes), HasSubstr("the compressed data is damaged"));
  }
}

TEST(CompressedFiles, RefuseEndlessFillerEarly) {
  const std::string stream = packed("a.gz", std::string(1 << 22, ' '));
  std::string bomb;
  for (int copy = 0; copy < 100; ++copy)
    bomb += stream;
  EXPECT_THAT(fileOutcome("a.mtx.gz", bomb), HasSubstr("the line is longer than 1 MiB"));
}

TEST(OtherProgramsFiles, AreNamed) {
  using namespace std::string_literals;
  EXPECT_THAT(outcome("a", "MATLAB 7.3 MAT-file, Platform"), HasSubstr("a MATLAB .mat file"));
  EXPECT_THAT(outcome("a.mat", "\0\0\0\0\2\0\0\0"s), HasSubstr("MATLAB's or Octave's .mat"));
  EXPECT_THAT(outcome("a.mat", "# Created by Octave\n1 2\n"), HasSubstr("Octave's .mat"));
  EXPECT_THAT(outcome("a.xlsx", zipped({{"a.xml", ""}})), HasSubstr("save the sheet as CSV"));
  EXPECT_THAT(outcome("a.bin", "1 2\0"s), HasSubstr("binary data"));
}

}  // namespace
}  // namespace spargo::io
