"""Each format labels the same thing: a drone at (10, 20), 8 by 4, in frame 2 of 5, counted from 0."""

import json

import cv2
import numpy as np
import pytest
from rosbags.rosbag2 import Writer

from glyomo_core import Box, InputError
from glyomo_core.io.bags import writing
from glyomo_core.io.bags.types import DETECTIONS, RAW_IMAGE
from glyomo_core.io.footage import open_footage
from glyomo_core.io.frame import Frame
from glyomo_core.io.labels import read_truth
from glyomo_core.io.labels.dataset import Dataset
from glyomo_core.io.labels.locate import find_labels
from glyomo_core.io.recording import recording
from glyomo_core.results import Detection

BLANK = np.zeros((80, 160, 3), np.uint8)
EXPECTED = {2: [("drone", 10, 20, 8, 4)]}
HEADER = "frame,x,y,w,h,class\n"
YOLO = "0 0.0875 0.275 0.05 0.05\n"
OUTLINE = "0 0.0625 0.25 0.1125 0.275 0.08 0.3"
EDGES = "xtl='10.00' ytl='20.00' xbr='18.00' ybr='24.00'"
TRACK = f"<track id='7' label='drone'><box frame='2' outside='0' {EDGES}/><box frame='3' outside='1' {EDGES}/></track>"
FROM_CVAT = "<database>Unknown</database><annotation>Unknown</annotation><image>Unknown</image>"
FROM_ROBOFLOW = "<database>roboflow.com</database>"


def voc(name="Drone", width=160, corners=(11, 21, 18, 24), source=""):
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>".format(*corners)
    size = f"<size><width>{width}</width><height>80</height></size>"
    return f"<annotation><source>{source}</source>{size}<object><name>{name}</name>{box}</object></annotation>"


def cvat(*parts, meta=""):
    return f"<annotations><version>1.1</version><meta><job>{meta}</job></meta>{''.join(parts)}</annotations>"


def image(name, shape=f"<box label='drone' {EDGES}/>", more=""):
    return f"<image id='2' name='{name}' width='160' height='80' {more}>{shape}<tag label='day'/></image>"


def shape(element):
    return {"clip.xml": cvat(image("frame_000002", element))}


def coco(*names, **more):
    """The first image has the drone. Ids say nothing of frames."""
    images = [{"id": 70 - i, "file_name": name, "width": 160, "height": 80} for i, name in enumerate(names)]
    annotations = [{"id": 1, "image_id": 70, "category_id": 4, "bbox": [10, 20, 8, 4], **more}]
    return json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 4, "name": "UAV"}]})


@pytest.fixture
def load(tmp_path):
    """Writes a clip and some files, and reads the labels as `glyomo eval` would."""

    def run(files, clip="clip.mp4", given=None):
        for name, text in {clip + ("" if clip.endswith(".mp4") else "/.keep"): "", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        path = tmp_path / clip
        if path.is_dir():
            for number in range(1, 6):
                cv2.imwrite(str(path / f"{number:06}.jpg"), BLANK)
        else:
            with recording(path, 30) as write:
                for index in range(5):
                    write(BLANK, index / 30)
        declaration = Dataset.near(path).declaration(path.stem)
        return read_truth(find_labels(path, given and tmp_path / given), open_footage(path), path.stem, declaration)

    return run


def boxes(truth):
    found = {
        i: [(k.name, *np.round(list(vars(k.box).values()), 6)) for k in labels] for i, labels in truth.frames.items()
    }
    return {index: labels for index, labels in found.items() if labels}


ANTI_UAV = json.dumps({"exist": [0, 0, 1, 0, 0], "gt_rect": [[], [0], [10, 20, 8, 4], [0, 0, 0, 0], []]})
LAYOUTS = {
    "csv": ({"clip.csv": HEADER + "2,10,20,8,4,drone"},),
    "csv from 1": ({"clip.csv": HEADER + "3,10,20,8,4,drone", "dataset.yaml": "first_frame: 1"},),
    "MOT15": ({"clip.txt": "3,1,11,21,8,4,1,-1,-1,-1"},),
    "MOT17": ({"seq/gt/gt.txt": "3,1,11,21,8,4,1,1,0.9"}, "seq/img1"),
    "MOT of CVAT": ({"s/gt/gt.txt": "3,1,10.0,20.0,8.0,4.0,1,2,1.0", "s/gt/labels.txt": "bird\ndrone\n"}, "s/img1"),
    "YOLO by name": ({"d/labels/000003.txt": YOLO}, "d/images"),
    "YOLO beside": ({"d/000003.txt": "1" + YOLO[1:], "d/classes.txt": "bird\ndrone"}, "d"),
    "YOLO split": ({"labels/val/000003.txt": "1" + YOLO[1:], "data.yaml": "names: {0: bird, 1: uav}"}, "images/val"),
    "YOLO from 0": ({"clip/frame_0.txt": "", "clip/frame_2.txt": YOLO},),
    "YOLO from 1": ({"l/clip_3.txt": YOLO, "l/clip_5.txt": "", "l/other_0.txt": YOLO}, "clip.mp4", "l"),
    "COCO by name": ({"all.json": coco("d/000003.jpg", "d/000001.jpg", "e/000001.jpg")}, "d", "all.json"),
    "COCO of video": ({"clip.json": coco("frame_000002.PNG", "frame_000000.PNG")},),
    "ARD-MAV": ({"Annotations/phantom09/phantom09_0003.xml": voc()}, "videos/phantom09.mp4"),
    "VOC by name": ({"d/000003.xml": voc()}, "d"),
    "YOLO among others": (
        {"d/000003.txt": YOLO, "d/README.txt": "x", "d.json": "{}", "dataset.yaml": "names: [uav]"},
        "d",
    ),
    "Drone-vs-Bird": ({"annotations/c.txt": "0 0\n1 0 \n2 1 10 20 8 4 drone\n3 0\n"}, "train_videos/c.mp4"),
    "Anti-UAV": ({"s/IR_label.json": ANTI_UAV}, "s"),
    "Anti-UAV video": ({"s/infrared.json": ANTI_UAV}, "s/infrared.mp4"),
    "Anti-UAV410": ({"annos/test/s.txt": "0,0,0,0\n0,0,0,0\n10,20,8,4\n0,0,0,0\nNaN,NaN,NaN,NaN\n"}, "test/s"),
    "DUT tracking": ({"V0GT/v1_gt.txt": "0 0 0 0\n" * 2 + "10 20 8 4\n" + "-100 -100 -100 -100\n" * 2}, "V0/v1"),
    "DUT detection": ({"val/xml/000003.xml": voc()}, "val/img"),
    "VOC2007": ({"v/Annotations/000003.xml": voc()}, "v/JPEGImages"),
    "VOC by its root": ({"v/Annotations/000003.xml": voc()}, "elsewhere", "v"),
    "VOC of CVAT": ({"clip/frame_000002.xml": voc(corners=(10.0, 20.0, 18.0, 24.0), source=FROM_CVAT)},),
    "VOC of labelImg": ({"d/000003.xml": voc(source="<database>Unknown</database>")}, "d"),
    "VOC of Roboflow": ({"d/000003.xml": voc(corners=(11, 21, 19, 25), source=FROM_ROBOFLOW)}, "d"),
    "VOC declared": ({"clip/3.xml": voc(corners=(10, 20, 18, 24)), "dataset.yaml": "first_pixel: 0\nfirst_frame: 1"},),
    "MOT declared": ({"clip.txt": "3,1,10,20,8,4,1,1,1", "dataset.yaml": "first_pixel: 0"},),
    "csv declared": ({"clip.csv": HEADER + "2,11,21,8,4,drone", "dataset.yml": "first_pixel: 1\nnames: [x]"},),
    "MOT of six": ({"clip.txt": "3,1,11,21,8,4"},),
    "NPS": ({"clip.txt": "1,0\n2,1,10,20,18,24\n"},),
    "NPS from a spreadsheet": (
        {"clip.TXT": '# frame, count, corners\n"1","0",,,,\n,,,,,\n"2","1",10,20,18,24\n,,,,,'},
    ),
    "YOLO from Windows": ({"d/000003.txt": "1" + YOLO[1:], "d/classes.TXT": "bird\r\ndrone"}, "d"),
    "NPS declared": ({"clip.txt": "2,1,10,20,18,24\n", "dataset.yaml": "format: nps"},),
    "NPS of Purdue": ({"clip_gt.txt": "time_layer: 2 detections: \ntime_layer: 3 detections: (20, 10, 24, 18), \n"},),
    "COCO of Roboflow": ({"valid/_annotations.coco.json": coco("000003.jpg")}, "valid"),
    "COCO of CVAT": (
        {"annotations/instances_val.json": coco("000003.jpg"), "annotations/instances_a.json": coco("000001.jpg")},
        "images/val",
    ),
    "COCO of CVAT for a video": ({"e/annotations/instances_default.json": coco("f2.png", "f0.png")}, "clip.mp4", "e"),
    "COCO of Label Studio": ({"result.json": coco("images\\000003.jpg"), "other.json": coco("x.jpg")}, "images"),
    "COCO in text": ({"clip.json": coco("2.png", "0.png", category_id="4", iscrowd="0", bbox=["10", "20", "8", "4"])},),
    "CVAT for images": ({"annotations.xml": cvat(image("000003.jpg"))}, "images"),
    "CVAT project": (
        {"annotations.xml": cvat(image("000003.jpg", more="subset='b'"), image("000001.jpg", more="subset='a'"))},
        "images/b",
    ),
    "CVAT for a video's images": ({"clip.xml": cvat(image("frame_000002"))},),
    "CVAT for video": ({"annotations.xml": cvat(TRACK)},),
    "CVAT polygon": (shape("<polygon label='uav' points='10,20;18,22;12,24'/>"),),
    "CVAT ellipse": (shape("<ellipse label='uav' cx='14' cy='22' rx='4' ry='2'/>"),),
    "CVAT mask": (shape("<mask label='uav' rle='0, 32' left='10' top='20' width='8' height='4'/>"),),
    "CVAT turned": (shape("<box label='uav' xtl='12' ytl='18' xbr='16' ybr='26' rotation='90'/>"),),
    "YOLO segments": ({"d/000003.txt": OUTLINE}, "d"),
    "YOLO keypoints": (
        {"d/000003.txt": YOLO[:-1] + " .1 .3 .1 .3", "data.yaml": "kpt_shape: [2, 2]\nnames: [uav]"},
        "d",
    ),
    "YOLO of CVAT": ({"e/obj_train_data/000003.txt": YOLO, "e/train.txt": "x", "e/obj.names": "drone"}, "d", "e"),
    "a camera's XML": ({"clip.xml": "<NonRealTimeMeta/>", "clip_gt.txt": "3,1,11,21,8,4"},),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_format_gives_the_exact_frame_and_box(load, layout):
    truth = load(*LAYOUTS[layout])
    assert (boxes(truth), truth.of(2)[0].ignored) == (EXPECTED, False)


def test_labels_on_a_topic_go_to_the_image_with_their_stamp(tmp_path):
    frames = [Frame(index, 100 + index / 30, BLANK) for index in range(5)]
    with Writer(tmp_path / "b", version=8) as writer:
        images, truths = writing._publisher(writer, "/cam", RAW_IMAGE), writing._publisher(writer, "/gt", DETECTIONS)
        for frame in frames:
            images(frame, 80, 160, "bgr8", 0, 480, BLANK.ravel())
        truths(frames[2], [writing._detection(frames[2], Detection(7, Box(10, 20, 8, 4), 1, "drone", "appearance"))])
        truths(frames[3], [])
    truth = read_truth(tmp_path / "/gt", open_footage(tmp_path / "b"), "b")
    assert boxes(truth) == EXPECTED
    assert (truth.of(1), truth.of(2)[0].track, truth.of(3)) == (None, "7", [])


@pytest.mark.parametrize(
    "text",
    [
        "frame;x;y;w;h;class\r\n2;10,0;20;8,00;4;drone\r\n",
        '\ufeffFlight 3,,\n\n Class ,Frame,X,Y,W,H,note\n,,,,,,\n"Drone",2.0,"10,0",20,8,4,"far, dim"\n\n',
        "sep=;\nframe;x;y;w;h;class;\n2;10;20;8;4;DRONE;\n",
        "frame\tx\ty\tw\th\tclass\r2\t1e1\t20\t8\t4\tdrone",
    ],
)
def test_a_csv_from_a_spreadsheet(load, text):
    assert boxes(load({"clip.csv": text})) == EXPECTED


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"clip.csv": HEADER.encode("utf-16")}, "not UTF-8"),
        ({"clip.csv": "a,b\n1,2"}, "no row names the columns"),
        ({"clip.csv": HEADER + "2,10,5,20,5,8,4,drone"}, "line 2: 8 values under 6 columns"),
        ({"clip.csv": HEADER + '2,"1,010",20,8,4,drone'}, "'1,010' is ambiguous"),
        ({"clip.csv": HEADER + "2,nan,20,8,4,drone"}, "not a number"),
        ({"clip.csv": HEADER + "2,10,20,8,4,kite"}, "'kite' is not one of"),
        ({"clip.csv": HEADER + "5,10,20,8,4,drone"}, "ends at 4; if they count from 1"),
        ({"clip.csv": HEADER + "2,900,20,8,4,drone"}, "outside the 160x80 picture"),
        ({"clip.csv": HEADER + "2,.1,.2,.05,.05,drone"}, "needs pixels"),
        ({"clip.txt": "0,1,11,21,8,4,1,1,1"}, "frames count from 1"),
        ({"clip.txt": "2 2 10 20 8 4 drone"}, "2 objects need 10 values"),
        ({"clip/f2.txt": YOLO}, "count from 0 or 1"),
        ({"clip/f0.txt": "0 14 22 8 4"}, "each from 0 to 1"),
        ({"clip/f0.txt": "1" + YOLO[1:]}, "'1' is not one of"),
        ({"clip/f0.xml": voc(width=1920)}, "labelled at 1920x80"),
        ({"clip/f0.xml": "<annotation>"}, "f0.xml: no element found"),
        ({"clip.json": '{"annotations": []}'}, "'categories' is missing"),
        ({"clip.json": coco("0.jpg").replace('"image_id": 70', '"image_id": 7')}, "which no image has"),
        ({"clip.json": '{"annotations"'}, "clip.json: Expecting"),
        ({"clip/f2.xml": voc()}, "count from 0 or 1"),
        ({"clip/f0.txt": OUTLINE + " 0.5"}, "needs pairs"),
        ({"clip.txt": "2,1,10,20,18,24"}, "declare 'format: mot' or 'format: nps'"),
        ({"clip.txt": "10,20,8,4\n10,20,8"}, "line 2: read as Anti-UAV410"),
        ({"clip.txt": "10,20,8,4\n" * 6}, "footage ends at 4"),
        ({"clip.json": coco("0.jpg", iscrowd="no")}, "'no' is neither 0 nor 1"),
        ({"clip.json": coco("0.jpg", category_id=5)}, "which no category has"),
        ({"clip.json": coco("0.jpg", "1.jpg").replace('"id": 69', '"id": 70')}, "two images have the id 70"),
        ({"clip.json": coco("0.jpg")[:-1] + ', "annotations": []}'}, "'annotations' is repeated"),
        (shape("<points label='drone' points='1,2'/>"), "<points> has no extent"),
        ({"clip.csv": HEADER + "2,10,20,8,4,unknown"}, "the detector's word"),
        ({"clip/f0.txt": YOLO, "data.yaml": "names: {1: drone}"}, "'0' is not one of"),
        ({"clip/f0.txt": YOLO, "clip/classes.txt": ""}, "names no class"),
        ({"clip.json": ""}, "clip.json: Expecting"),
        ({"clip.txt": "1,1,60,30,68,34\n2,1,60,30,58,34\n3,1,60,30,68,34"}, "line 2, read as NPS-Drones"),
        ({"clip.txt": "1,1,11,21,8,4,1,1,1\n2,1,1,100,21,8,4,1,1,1"}, "has 10 values and the first has 9"),
        ({"dataset.yaml": "boxes: padded\nboxes: tight"}, "'boxes' is repeated in line 2"),
        ({"dataset.yaml": "classes: {Kite: bird, kite: drone}"}, "mapped twice"),
        ({"clip/f0.txt": YOLO, "data.yaml": "names:\n  0: bird\n  0: drone"}, "data.yaml: .* repeated"),
        ({"dataset.yaml": "box: tight"}, "no key 'box'"),
        ({"dataset.yaml": "classes: {kite: toy}"}, "'toy' is not one of"),
    ],
)
def test_labels_that_are_bad_or_do_not_fit_are_an_error(load, files, cause):
    with pytest.raises(InputError, match=cause):
        load(files)


def test_mot_labels_saved_by_numpy(load):
    truth = load({"clip.txt": ",".join(f"{value:.18e}" for value in (3, -1, 11, 21, 8, 4, 1, 1, 1))})
    assert (boxes(truth), truth.frames[2][0].track) == (EXPECTED, "")


def test_a_data_set_declares_its_labels(load):
    declared = (
        "classes: {Kite: ignore}\nlabelled_classes: [drone]\nboxes: padded\n"
        "clips:\n  cl*: {classes: {mavic: drone}, labelled_frames: [0-4/2]}\n  other: {boxes: tight}\n"
    )
    truth = load({"clip.csv": HEADER + "2,10,20,8,4,Mavic\n2,50,20,8,4,kite", "dataset.yaml": declared})
    assert [(label.name, label.ignored) for label in truth.of(2)] == [("drone", False), ("ignore", True)]
    assert (truth.of(0), truth.of(1), truth.classes, truth.tight) == ([], None, ("drone",), False)


@pytest.mark.parametrize("crowd", [1, "1", True, "true"])
def test_a_crowd_is_ignored(load, crowd):
    assert load({"clip.json": coco("0.jpg", iscrowd=crowd)}).of(0)[0].ignored


def test_nps_is_known_by_its_corners_and_mot_by_its_sizes(load):
    assert boxes(load({"clip.txt": "2,1,60,30,68,34\n3,1,61,30,69,34"}))[2] == [("drone", 60, 30, 8, 4)]
    assert boxes(load({"clip.txt": "2,2,1,2,9,6,30,30,35,35"}))[2] == [("drone", 1, 2, 8, 4), ("drone", 30, 30, 5, 5)]
    assert boxes(load({"clip.txt": "3,2,2,3,9,6,1,-1,-1,-1"}))[2] == [("drone", 1, 2, 9, 6)]
    assert boxes(load({"clip.txt": "3,1,2,3,9,6\n4,1,12,3,9,6"}))[2] == [("drone", 1, 2, 9, 6)]


def test_cvat_labels_only_the_frames_of_its_job(load):
    span = "<start_frame>0</start_frame><stop_frame>2</stop_frame><frame_filter>step=2</frame_filter>"
    truth = load({"annotations.xml": cvat(TRACK, meta=span)})
    assert (truth.of(0), truth.of(1), truth.of(2)[0].track, truth.of(4)) == ([], None, "7", None)


def test_one_cvat_export_is_not_taken_for_the_video_beside_its_own(tmp_path):
    (labels := tmp_path / "annotations.xml").write_text(cvat(TRACK, meta="<source>a.mp4</source>"))
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).touch()
    assert [find_labels(tmp_path / name) for name in ("a.mp4", "b.mp4")] == [labels, None]


def test_a_subset_never_takes_the_coco_file_of_another(tmp_path):
    for name in ("images/a/0.jpg", "images/b/0.jpg", "annotations/instances_a.json"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(coco("0.jpg"))
    assert find_labels(tmp_path / "images/b") is None


def test_a_missing_image_does_not_shift_mot_labels(load, tmp_path):
    labels = load({"s/gt/gt.txt": "2,1,51,21,8,4,1,1,1\n4,1,11,21,8,4,1,1,1"}, "s/img1").origin
    (tmp_path / "s/img1/000002.jpg").unlink()
    assert boxes(read_truth(labels, open_footage(tmp_path / "s/img1"), "s")) == EXPECTED


def test_images_of_several_sizes_are_each_checked_against_their_own(load):
    labels = load({"d/000001.xml": voc()}, "d").origin
    (labels / "000002.xml").write_text(voc(width=400, corners=(301, 21, 308, 24)))
    with pytest.raises(InputError, match="labelled at 400x80, but frame 1 is 160x80"):
        read_truth(labels, open_footage(labels), "d")
    cv2.imwrite(str(labels / "000002.jpg"), np.zeros((80, 400), np.uint8))
    assert boxes(read_truth(labels, open_footage(labels), "d"))[1] == [("drone", 300, 20, 8, 4)]
