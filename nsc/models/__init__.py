"""Everything that touches torch, transformers and Lightning.

`module.py` is the LightningModule, `datamodule.py` its data, and `trainer.py` runs the two.
`text_encoder.py` and `media_encoder.py` supply the network, `collate` and `predict_step`.
"""
