import numpy as np
import pyproj
from hypothesis import given
from hypothesis import strategies as st

from comparand import geo

points = st.tuples(st.floats(-70, 70), st.floats(-179, 179))


@given(points, st.floats(-9, 9), st.floats(-9, 9))
def test_distances_and_plane_match_proj(origin, north, east):
    latitude, longitude = origin[0] + north, origin[1] + east
    radius = geo.EARTH_RADIUS_KM * 1000
    expected = pyproj.Proj(proj="aeqd", lat_0=origin[0], lon_0=origin[1], R=radius)(
        longitude, latitude
    )
    arrays = np.array([latitude]), np.array([longitude])
    np.testing.assert_allclose(1000 * geo.plane_km(*arrays, origin)[0], expected, atol=1)
    np.testing.assert_allclose(1000 * geo.distance_km(*arrays, origin), np.hypot(*expected), atol=1)
