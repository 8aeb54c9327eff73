#include "runtime/core/device.h"

#include <charconv>
#include <map>
#include <mutex>
#include <utility>

#include "runtime/checked/checked_device.h"
#include "runtime/cpu/cpu_device.h"
#include "support/error.h"

#ifdef SPARGO_HAVE_CUDA
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/driver.h"
#endif

namespace spargo {
namespace {

constexpr int kOldestArchitecture = 80;

bool isUsable(const GpuSurvey::Card& card) { return card.architecture >= kOldestArchitecture; }

std::string tooOld(const GpuSurvey::Card& card) {
  return concat(card.name, " is older than sm_", kOldestArchitecture, ", which Spargo needs");
}

int numberIn(std::string_view name) {
  constexpr std::string_view kPrefix = "cuda:";
  int index = -1;
  const char* last = name.data() + name.size();
  require(name.starts_with(kPrefix) &&
              std::from_chars(name.data() + kPrefix.size(), last, index).ptr == last && index >= 0,
          "unknown device '", name, "'; choose auto, cpu, cuda, cuda:N or checked");
  return index;
}

}  // namespace

void* Device::kernelsAt(std::size_t place) {
  if (place >= families_.size() || families_[place] == nullptr)
    fail(ErrorKind::Unsupported, "the device ", name(), " has no kernels for this operation");
  return families_[place];
}

std::size_t Device::placeOf(std::type_index family) {
  static std::mutex mutex;
  static auto& places = *new std::map<std::type_index, std::size_t>;
  const std::scoped_lock lock(mutex);
  return places.try_emplace(family, places.size()).first->second;
}

GpuSurvey::GpuSurvey(std::vector<Card> cards, std::string whyNone)
    : cards(std::move(cards)),
      count(static_cast<int>(std::ranges::count_if(this->cards, isUsable))),
      whyNone(std::move(whyNone)) {
  if (count == 0 && !this->cards.empty())
    this->whyNone = tooOld(this->cards.front());
}

const GpuSurvey& surveyGpus() {
#ifdef SPARGO_HAVE_CUDA
  static const GpuSurvey survey = cuda::survey();
#else
  static const GpuSurvey survey({}, "Spargo was built without the CUDA toolkit");
#endif
  return survey;
}

int currentGpu() {
#ifdef SPARGO_HAVE_CUDA
  if (surveyGpus().cards.size() > 1)
    return cuda::currentCard();
#endif
  return 0;
}

int chooseGpu(std::string_view name, const GpuSurvey& gpus, int current) {
  const std::vector<GpuSurvey::Card>& cards = gpus.cards;
  if (name == "auto") {
    if (gpus.count == 0)
      return -1;
    return isUsable(cards.at(current))
               ? current
               : static_cast<int>(std::ranges::find_if(cards, isUsable) - cards.begin());
  }
  const int index = name == "cuda" ? current : numberIn(name);
  if (cards.empty())
    fail(ErrorKind::Unavailable, "no CUDA device: ", gpus.whyNone);
  if (index >= std::ssize(cards))
    fail(ErrorKind::Unavailable, "no device cuda:", index,
         "; the last one is cuda:", cards.size() - 1);
  if (!isUsable(cards[index]))
    fail(ErrorKind::Unavailable, tooOld(cards[index]));
  return index;
}

Device& openDevice(std::string_view name) {
  if (name == "cpu")
    return cpu::device();
  if (name == "checked")
    return checked::device();
  [[maybe_unused]] const int index = chooseGpu(name, surveyGpus(), currentGpu());
#ifdef SPARGO_HAVE_CUDA
  if (index >= 0)
    return cuda::device(index);
#endif
  return cpu::device();
}

}  // namespace spargo
