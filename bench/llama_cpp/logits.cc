// logits FILE.gguf TOKEN...: writes llama.cpp's logits after each token to
// stdout, as float32 [tokens, vocabulary].

#include <llama.h>

#include <cstdio>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int count = argc - 2;

  llama_backend_init();
  llama_model* model = llama_model_load_from_file(argv[1], llama_model_default_params());
  if (model == nullptr) return 1;
  llama_context_params params = llama_context_default_params();
  params.n_ctx = params.n_batch = count;
  params.n_threads_batch = static_cast<int>(std::thread::hardware_concurrency());
  llama_context* context = llama_init_from_model(model, params);
  if (context == nullptr) return 1;

  llama_batch_ext* batch = llama_batch_ext_init(context);
  for (llama_pos i = 0; i < count; ++i) {
    llama_batch_ext_add_token(batch, 0, std::stoi(argv[2 + i]));
    llama_batch_ext_set_pos(batch, i, &i);
    llama_batch_ext_set_output_logits(batch, i, true);
  }
  if (llama_process(context, LLAMA_PROCESS_TYPE_DECODE, batch) != 0) return 1;

  const int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
  for (int i = 0; i < count; ++i) {
    std::fwrite(llama_get_logits_ith(context, i), sizeof(float), vocabulary, stdout);
  }
}
