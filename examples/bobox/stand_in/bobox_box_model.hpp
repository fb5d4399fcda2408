// Part of the stand-in for Bobox.
#include "bobox_stand_in.hpp"
