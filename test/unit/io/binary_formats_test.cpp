#include "io/inflate.h"
#include "io/npy.h"
#include "io/reading.h"
#include "io/zip.h"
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
  return outcome(name, bytesOf(name), type);
}

std::string gzipped(const std::string& bytes) {
  const testing::Scratch scratch;
  OutputFile out(scratch / "a.gz");
  out.write(bytes);
  out.commit();
  return testing::contentsOf(scratch / "a.gz");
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
  EXPECT_THAT(outcome("a.npz", bytes), HasSubstr("its checksum is wrong"));
}

TEST(Npz, RefusesArraysThatContradictEachOther) {
  const auto csr = [](const Indices& positions, const Indices& columns) {
    const testing::Scratch scratch;
    OutputFile out(scratch / "a.npz");
    ZipWriter zip(out);
    const auto add = [&](const char* name, const Indices& items) {
      zip.add(name, {npyHeader("<i8", Indices{std::ssize(items)}),
                     {reinterpret_cast<const char*>(items.data()), 8 * items.size()}});
    };
    zip.add("format.npy", {npyHeader("|S3", {}), "csr"});
    add("shape.npy", {2, 2});
    add("data.npy", {7, 8});
    add("indptr.npy", positions);
    add("indices.npy", columns);
    zip.finish();
    out.commit();
    return outcome("a.npz", testing::contentsOf(scratch / "a.npz"));
  };
  EXPECT_EQ(csr({0, 0, 1}, {1, 9}), "2x2 i64: (1,1)=7");
  EXPECT_EQ(csr({0, 1, 2}, {0, 2}), "a.npz: the index 2 is outside 0 to 1");
  EXPECT_THAT(csr({0, 2, 1}, {0, 1}), HasSubstr("'indptr' does not fit"));
  EXPECT_THAT(csr({0, 1, 3}, {0, 1}), HasSubstr("'indptr' does not fit"));
}

TEST(Tar, FindsTheMatrixInASuiteSparseArchive) {
  EXPECT_EQ(sample("tiny.tar.gz"), kMatrix);
  const std::string packed = bytesOf("tiny.tar.gz");
  std::string archive(openGzip(*openMemory(packed))->peek(1 << 14));
  EXPECT_THAT(outcome("a.tar", archive.substr(0, 1560)), HasSubstr("truncated"));
  archive[archive.find("tiny/tiny.mtx")] = 'x';
  EXPECT_THAT(outcome("a.tar", archive), StartsWith("a.tar: expected NAME/NAME.mtx"));
}

TEST(Gzip, JoinsMembersAndNoticesDamage) {
  const std::string head = gzipped("%%MatrixMarket matrix array real general\n2 1\n1\n");
  EXPECT_EQ(outcome("a.mtx.gz", head + gzipped("2\n")), "2x1 f64: 1 2");
  std::string whole = head + gzipped("2\n");
  EXPECT_THAT(outcome("a.mtx.gz", whole.substr(0, whole.size() - 3)),
              StartsWith("a.mtx.gz:5: the compressed data is truncated"));
  whole[whole.size() - 6] ^= 1;
  EXPECT_THAT(outcome("a.mtx.gz", whole), HasSubstr("the compressed data is damaged"));
}

TEST(Gzip, RefusesABomb) {
  const std::string member = gzipped(std::string(1 << 22, '\0'));
  std::string bomb;
  for (int copy = 0; copy < 100; ++copy)
    bomb += member;
  EXPECT_THAT(outcome("a.mtx.gz", bomb), HasSubstr("the line is longer than 1 MiB"));
  EXPECT_THAT([&] { openGzip(*openMemory(bomb))->drain(); },
              testing::failsWith("decompress the file first"));
}

}  // namespace
}  // namespace spargo::io
