#include "driver/launch.hpp"

namespace tenon::check {

std::string Launch::cite(Actor actor, const std::string& deed) const {
  return cite_site(actor.site,
                   "thread " + describe(position_of(actor.thread, header().block)) + ' ' + deed);
}

std::string Launch::cite_site(uint32_t site, const std::string& sentence) const {
  return std::string{"\n  "} + manifest.sites[site].place + ": " + sentence;
}

std::string describe(tn_dim3 position) {
  return '(' + std::to_string(position.x) + ", " + std::to_string(position.y) + ", " +
         std::to_string(position.z) + ')';
}

std::string count_of(int64_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace tenon::check
