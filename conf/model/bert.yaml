# The default, on which the other models build.
name: google-bert/bert-base-uncased # any Hugging Face name, or a folder
revision: null # a branch, tag or commit
pooling: mean # or the first or last subword
quantize: null # or int8
module: null # a submodule whose output gives the states
weights: pretrained # or random, as a control
trust_remote_code: false
dtype: null # float32; or bfloat16, float16, auto
device_map: null # or auto, for a model that one device cannot hold
