# Not yet run. Tests on real footage skip here, as the repository has none, and so do those that need MediaMTX.
name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  core:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: sudo apt-get update && sudo apt-get install --yes ffmpeg strace
      - run: make lint test-core

  ros:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, lyrical]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g  # for large images between the nodes
    env:
      DEBIAN_FRONTEND: noninteractive
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - run: apt-get update && apt-get install --yes python3-venv
      - run: rosdep update --rosdistro "$ROS_DISTRO" && rosdep install --from-paths . --ignore-src --default-yes
      - run: . "/opt/ros/$ROS_DISTRO/setup.bash" && make test-ros
