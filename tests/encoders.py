"""A tiny CLAP with random weights, and transformers' own embeddings to compare ours with."""

import tokenizers
import torch
import transformers
from torch.nn import functional

WORDS = ["[UNK]", "low", "middle", "high", "sine", "noise"]


def write_tiny(folder, seed=0):
    audio = {"depths": [2, 1, 1, 1], "num_attention_heads": [1, 1, 2, 2], "enable_fusion": True}
    audio |= {"patch_embeds_hidden_size": 8, "hidden_size": 64}
    text = {"vocab_size": len(WORDS), "hidden_size": 16, "intermediate_size": 16}
    text |= {"num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(seed)
    config = transformers.ClapConfig(audio_config=audio, text_config=text, projection_dim=16)
    model = transformers.ClapModel(config)
    with torch.no_grad():
        # Untrained, it would give all sound nearly the same embedding.
        model.audio_model.audio_encoder.batch_norm.running_mean.fill_(-15)
        model.audio_model.audio_encoder.batch_norm.running_var.fill_(200)
        for weight in (weight for weight in model.parameters() if weight.ndim > 1):
            weight.normal_(0, weight[0].numel() ** -0.5)
    model.save_pretrained(folder)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@torch.no_grad()
def reference_embeddings(folder, clips):
    """In float32, of clips of up to 10 s at 48 kHz."""
    extractor = transformers.ClapFeatureExtractor(frequency_min=50)
    inputs = extractor(clips, sampling_rate=48000, return_tensors="pt")
    tower = transformers.ClapAudioModelWithProjection.from_pretrained(folder).eval()
    vectors = tower(inputs.input_features, torch.zeros_like(inputs.is_longer)).audio_embeds
    return functional.normalize(vectors).numpy()
