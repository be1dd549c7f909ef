"""What Label Studio looks like: configs, instructions, the codec, projects and tabs."""
