# A tag such as v0.2.0 gives a draft release with the command and the wheel for each system.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable
      - name: Build the command, and run the main job
        run: cargo run --release --locked -- compare examples/lublin.swf.gz
      - name: Pack it
        env:
          PROGRAM: ${{ runner.os == 'Windows' && 'jobtrace.exe' || 'jobtrace' }}
        run: |
          mkdir dist
          tar czf "dist/jobtrace-${{ matrix.name }}.tar.gz" README.md LICENSE-* -C target/release "$PROGRAM"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Run the main job from the wheel
        run: |
          pip install --no-index --find-links dist jobtrace
          jobtrace compare examples/lublin.swf.gz
      - name: Build the source package
        if: matrix.name == 'linux-x86_64'
        run: pipx run maturin sdist --out sources
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            dist/*
            sources/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --title "jobtrace $GITHUB_REF_NAME" dist/* sources/*
