"""Whole heads with known gaze: a portrait draped over a depth map, with moving lids and ray-cast eyeballs.

Head axes equal the camera's when the head faces it: x to the image's right, y down, z away, in mm, from the point
midway between the centres of the eyeballs. Pairs of eyes are ordered (subject's left, subject's right).
"""
