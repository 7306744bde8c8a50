# Built from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.14-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home scattergather \
    && install -d -o scattergather /data /files

ARG EXTRAS=postgres
COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY clustering /source/clustering
COPY scattergather /source/scattergather
COPY static /source/static
COPY templates /source/templates
RUN pip install --no-cache-dir --only-binary=:all: --constraint /source/requirements.lock "/source[$EXTRAS]" \
    && rm -r /source

USER scattergather
WORKDIR /home/scattergather
ENV SCATTERGATHER_DATA=/data
RUN python -c "import clustering; clustering.compile_all()"

ENTRYPOINT ["scattergather"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
