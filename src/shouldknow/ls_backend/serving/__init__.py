"""The ML backend: one service, behind our own server or a `label-studio-ml` one."""
