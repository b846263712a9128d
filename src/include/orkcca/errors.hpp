#pragma once

#include <stdexcept>

#include "orkcca/export.hpp"

namespace orkcca {

/// Data or options that have no right answer. The message gives the cause and the way out.
struct ORKCCA_API InvalidInput : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// A model file that is truncated, altered, foreign or from a newer release.
struct ORKCCA_API BadFile : InvalidInput {
  using InvalidInput::InvalidInput;
};

/// A problem that needs more memory than the process may use.
struct ORKCCA_API TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The progress callback asked to stop.
struct ORKCCA_API Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled by the progress callback") {}
};

}  // namespace orkcca
