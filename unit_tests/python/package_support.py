"""What the tests of the Python package share."""

import os
import shutil
import unittest
from pathlib import Path

import numpy as np

import trefoil as tf
from support import random_links

EXTENTS = [2, 4, 2, 4]
LAST = tf.world().rank == tf.world().size - 1
QUARKS = tf.DiracParameters(kappa=0.11, csw=1.2, even_odd=tf.EvenOdd.asymmetric)


def gaussian(field):
    tf.draw_gaussian(field, 1)
    return field


def dense(m):
    unit, column = m.spinors(), m.spinors()
    shape = unit.download().shape
    columns = []
    for values in np.eye(np.prod(shape)):
        unit.upload(values.reshape(shape))
        m.apply(column, unit)
        columns.append(column.download().ravel())
    return np.array(columns).T


class PackageTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(os.environ["SCRATCH"]) / self.id()
        if tf.world().rank == 0:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
        self.lattice = tf.Lattice(EXTENTS)  # no rank goes on before the first is here
        self.links = random_links(EXTENTS)
        self.u = tf.GaugeField(self.lattice)
        self.u.upload(self.links[self.lattice.block])
