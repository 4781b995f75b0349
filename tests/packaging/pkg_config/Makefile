VPATH = ../programs

all: app legacy mixed mixed-dropin-first

twice_ptx.h: twice.ptx
	{ printf 'const char twice_ptx[] = R"('; cat $<; echo ')";'; } >$@

app: app.cpp twice_ptx.h
	$(CXX) -std=c++20 -I. $< -o $@ $(shell pkg-config --cflags --libs latecu-trace latecu-nvrtc latecu-sparse)

legacy: legacy.c
	$(CC) $< -o $@ $(shell pkg-config --cflags --libs latecu-dropin latecu-headers)

mixed: mixed.cpp
	$(CXX) -std=c++20 $< -o $@ $(shell pkg-config --cflags --libs latecu latecu-dropin latecu-headers)

mixed-dropin-first: mixed.cpp
	$(CXX) -std=c++20 $< -o $@ $(shell pkg-config --cflags --libs latecu-dropin latecu latecu-headers)

why-static: why.cpp
	$(CXX) -std=c++20 -static $< -o $@ $(shell pkg-config --cflags --libs latecu)
