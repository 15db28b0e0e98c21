"""The one place for the version number."""

VERSION = "0.4.0"
