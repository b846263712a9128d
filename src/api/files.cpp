#include "io/files.hpp"

#include "io/model_file.hpp"

namespace orkcca {

using namespace detail;

namespace {

std::string savable_bytes(const Model& model) {
  for (const ViewSettings& view : model.fitted().settings.views) {
    require(!view.kernel || view.kernel->type != KernelType::callable,
            "a model with a callable kernel cannot be saved: the file holds no code, so that "
            "loading it runs none; use a named or precomputed kernel for ",
            view.label);
  }
  return to_bytes(model);
}

}  // namespace

void Model::save(const std::filesystem::path& path) const {
  replace_file(path, savable_bytes(*this));
}

void Model::save(std::ostream& stream) const {
  if (!(stream << savable_bytes(*this)).flush()) {
    throw std::ios_base::failure("could not write the model to the stream");
  }
}

Model load(std::istream& stream) { return model_from_bytes(read_envelope(kModelFile, stream), {}); }

Model load(const std::filesystem::path& path) {
  std::ifstream stream = open_file(path);
  Model model = load(stream);
  require_intact(stream.peek() == EOF, "bytes follow its end");
  return model;
}

}  // namespace orkcca
