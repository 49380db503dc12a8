# JetPack 6.1 or 6.2 with ROS 2 Humble and TensorRT, built on the board. Not yet built or run. See docs/jetson.md.
FROM nvcr.io/nvidia/l4t-jetpack:r36.4.0
ARG DEBIAN_FRONTEND=noninteractive
ENV LANG=C.UTF-8 ROS_DISTRO=humble

ADD --checksum=sha256:767884cf4ed03116b9d64438930a832ed854147ae435279a7924dfdf60f94433 \
    https://github.com/ros-infrastructure/ros-apt-source/releases/download/1.2.0/ros2-apt-source_1.2.0.jammy_all.deb \
    /tmp/source.deb
RUN dpkg --install /tmp/source.deb && apt-get update \
    && apt-get install --yes --no-install-recommends \
        build-essential python3-colcon-common-extensions python3-rosdep ros-humble-ros-base \
        ros-humble-rosbag2-storage-mcap \
    && rosdep init && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/glyomo
COPY . src/glyomo
RUN src/glyomo/docker/install.sh 'cuda-bindings>=12.8,<13'

ENTRYPOINT ["/opt/glyomo/src/glyomo/docker/entrypoint.sh"]
CMD ["ros2", "launch", "glyomo_ros", "detector.launch.py", "config:=src/glyomo/config/jetson.yaml"]
