"""The HTTP door, behind `cpmi serve`. It needs the extra `serve`."""
