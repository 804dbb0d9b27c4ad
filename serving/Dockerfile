# docker build -t aliquot-scorer --build-arg EXTRAS=spectra serving
# docker run -p 8000:8000 -e ALIQUOT_API_KEY -v "$PWD/results/model:/bundle:ro" aliquot-scorer
FROM python:3.13-slim

# The extra that the bundle's manifest names: none for tables, or spectra, tiles or slides. Add postgres
# for a ledger there.
# Add parquet or stats, after a comma, to take uploads in Parquet or from SPSS, Stata and SAS.
ARG EXTRAS=
COPY pyproject.toml README.md /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"
RUN useradd --uid 10001 --create-home scorer

USER 10001
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["aliquot-scorer"]
CMD ["serve", "/bundle", "--host", "0.0.0.0", "--port", "8000"]
