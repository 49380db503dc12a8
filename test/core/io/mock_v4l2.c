/* A mock of a V4L2 driver, for LD_PRELOAD. It is no camera: it answers the calls of FFmpeg's own V4L2 reader.
 *
 * The "device" is a plain file, which holds the buffers. Frames are grey, 30 a second, and frame n has the shade 4 n.
 * Frame 5 is spoilt, as a USB camera marks one that lost a packet. After frame 14 it stalls until it is opened again.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIDE = 64, BYTES = SIDE * SIDE, BUFFERS = 4, SPOILT = 5, STALL = 15 };
static int frame, opened;
static double due_s;

static int refuse(int code) { return errno = code, -1; }

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    struct timespec now;
    for (;; usleep(1000)) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (now.tv_sec + now.tv_nsec / 1e9 >= due_s && (frame != STALL || opened > 1)) break;
        if (fcntl(fd, F_GETFL) & O_NONBLOCK) return refuse(EAGAIN);
    }
    unsigned char pixels[BYTES];
    memset(pixels, 4 * frame, BYTES);
    buffer->index = frame % BUFFERS;
    buffer->bytesused = pwrite(fd, pixels, BYTES, buffer->index * BYTES);
    buffer->flags = frame++ == SPOILT ? V4L2_BUF_FLAG_ERROR : 0;
    buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    due_s = now.tv_sec + now.tv_nsec / 1e9 + 1.0 / 30;
    return 0;
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'V') return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
    struct v4l2_buffer *buffer = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return opened++, 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){SIDE, SIDE, V4L2_PIX_FMT_GREY};
        return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 30};
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return ftruncate(fd, BUFFERS * BYTES);
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES, buffer->m.offset = buffer->index * BYTES;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, buffer);
    case VIDIOC_G_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    }
    return refuse(EINVAL);
}
