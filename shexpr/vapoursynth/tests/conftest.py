"""Loads the library that SHPIX_PLUGIN names, beside akarin's."""

import os

import vapoursynth as vs

vs.core.std.LoadPlugin(os.path.abspath(os.environ["SHPIX_PLUGIN"]))
