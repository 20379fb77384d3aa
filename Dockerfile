FROM python:3.12.8-slim-bookworm

# `cpu` leaves out the CUDA libraries, which are most of PyTorch's size.
ARG TORCH=cpu
WORKDIR /src
COPY . .
RUN pip install --no-cache-dir uv==0.14.0 \
    && uv pip install --system --no-cache --torch-backend "$TORCH" ".[cluster]" \
    && useradd --create-home --uid 1000 phoskg \
    && install --directory --owner phoskg /data /cache

USER 1000
WORKDIR /data
ENV PHOSKG_HOME=/data PHOSKG_CACHE=/cache HF_HOME=/cache/huggingface STREAMLIT_SERVER_HEADLESS=true
ENTRYPOINT ["phoskg"]
