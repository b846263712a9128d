#pragma once

#include "orkcca/analysis.hpp"
#include "orkcca/blocks.hpp"
#include "orkcca/errors.hpp"
#include "orkcca/model.hpp"
#include "orkcca/references.hpp"
#include "orkcca/report.hpp"
#include "orkcca/retrieval.hpp"
#include "orkcca/streaming.hpp"
