# A drone has appeared or has gone, or something unknown has been noticed. Later releases may add values to the text fields.

# A notice is followed by the other two only if it proves a drone.
string EVENT_NOTICED="noticed"
string EVENT_APPEARED="appeared"
string EVENT_GONE="gone"

# Of the image that made the sighting sure or, once it has gone, of the last image that showed it.
std_msgs/Header header

# The same in all events of a sighting, and unique across cameras and restarts.
string id
string event
string camera

# Of that image, as in 2030-01-31T12:00:00.000Z. If its stamp is no date, the time of its arrival.
string utc

# From the first image that showed it to that one.
float64 duration_s

# It has gone only because the images or the node stopped, so it may still be there.
bool interrupted

# Its track in that image.
uint64 track_id
string label
float64 score
vision_msgs/BoundingBox2D bbox

Bearing camera_bearing
Bearing base_bearing

# Paths on the node's machine, or empty. The clip is there a few seconds later, and a notice has none.
# The quota deletes both in time.
string snapshot
string clip
