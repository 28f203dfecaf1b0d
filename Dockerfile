FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium-headless-shell fonts-liberation fonts-noto-cjk tini \
        tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/src pip install --no-cache-dir --constraint /src/constraints.txt /src

RUN useradd --create-home --uid 10001 longline && install --directory --owner longline --mode 700 /data
USER 10001
WORKDIR /data
VOLUME /data
ENV LONGLINE_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1

EXPOSE 8737
# tini reaps the processes that a closed Chromium leaves. With -s it does so under `docker run --init` too.
ENTRYPOINT ["tini", "-s", "--", "longline"]
CMD ["serve", "--host", "0.0.0.0"]
