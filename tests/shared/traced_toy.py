"""The toy server, with a tracer set before it starts, as `opentelemetry-instrument` would."""

import runpy
import sys
from pathlib import Path

from opentelemetry import trace


class PrintingTracer(trace.NoOpTracer):
    def start_span(self, name, *arguments, **options):
        print(f"span: {name}", file=sys.stderr)
        return super().start_span(name, *arguments, **options)


class Provider(trace.NoOpTracerProvider):
    def get_tracer(self, *_, **__):
        return PrintingTracer()


if __name__ == "__main__":
    trace.set_tracer_provider(Provider())
    runpy.run_path(str(Path(__file__).with_name("toy.py")), run_name="__main__")
