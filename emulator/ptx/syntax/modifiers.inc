// Each modifier that is not a type, a state space or a vector size: its enumerator and its spelling.

// Rounding and floating point.
X(rn, "rn") X(rna, "rna") X(rz, "rz") X(rm, "rm") X(rp, "rp") X(rs, "rs") X(rni, "rni") X(rzi, "rzi") X(rmi, "rmi")
X(rpi, "rpi") X(ftz, "ftz") X(noftz, "noftz") X(sat, "sat") X(satfinite, "satfinite") X(relu, "relu")
X(approx, "approx") X(full, "full") X(propagate_nan, "NaN") X(xorsign, "xorsign") X(abs, "abs") X(oob, "oob")

// Integers and bits.
X(hi, "hi") X(lo, "lo") X(wide, "wide") X(cc, "cc") X(shiftamt, "shiftamt") X(l, "l") X(r, "r") X(clamp, "clamp")
X(wrap, "wrap") X(f4e, "f4e") X(b4e, "b4e") X(rc8, "rc8") X(ecl, "ecl") X(ecr, "ecr") X(rc16, "rc16")
X(pack, "pack") X(po, "po") X(shr7, "shr7") X(shr15, "shr15")

// Comparisons and tests.
X(eq, "eq") X(ne, "ne") X(lt, "lt") X(le, "le") X(gt, "gt") X(ge, "ge") X(ls, "ls") X(hs, "hs") X(equ, "equ")
X(neu, "neu") X(ltu, "ltu") X(leu, "leu") X(gtu, "gtu") X(geu, "geu") X(num, "num") X(nan, "nan")
X(finite, "finite") X(infinite, "infinite") X(number, "number") X(notanumber, "notanumber") X(normal, "normal")
X(subnormal, "subnormal")

// Operations.
X(and_, "and") X(or_, "or") X(xor_, "xor") X(popc, "popc") X(add, "add") X(inc, "inc") X(dec, "dec") X(min, "min")
X(max, "max") X(cas, "cas") X(exch, "exch")

// Ordering and scope.
X(weak, "weak") X(volatile_, "volatile") X(mmio, "mmio") X(relaxed, "relaxed") X(acquire, "acquire")
X(release, "release") X(acq_rel, "acq_rel") X(sc, "sc") X(cta, "cta") X(cluster, "cluster") X(gpu, "gpu")
X(gl, "gl") X(sys, "sys") X(proxy, "proxy") X(alias, "alias") X(async, "async")

// Caches.
X(ca, "ca") X(cg, "cg") X(cs, "cs") X(lu, "lu") X(cv, "cv") X(wb, "wb") X(wt, "wt") X(nc, "nc") X(l1, "L1")
X(l2, "L2") X(l1_evict_normal, "L1::evict_normal") X(l1_evict_unchanged, "L1::evict_unchanged")
X(l1_evict_first, "L1::evict_first") X(l1_evict_last, "L1::evict_last") X(l1_no_allocate, "L1::no_allocate")
X(l2_evict_normal, "L2::evict_normal") X(l2_evict_unchanged, "L2::evict_unchanged")
X(l2_evict_first, "L2::evict_first") X(l2_evict_last, "L2::evict_last") X(l2_cache_hint, "L2::cache_hint")
X(l2_64b, "L2::64B") X(l2_128b, "L2::128B") X(l2_256b, "L2::256B") X(unified, "unified") X(fractional, "fractional")
X(range, "range") X(cvt, "cvt")

// Control and collectives.
X(uni, "uni") X(idx, "idx") X(to, "to") X(sync, "sync") X(aligned, "aligned") X(arrive, "arrive") X(red, "red")
X(warp, "warp") X(wait, "wait") X(up, "up") X(down, "down") X(bfly, "bfly") X(all, "all") X(any, "any")
X(ballot, "ballot") X(mask, "mask") X(commit_group, "commit_group") X(wait_group, "wait_group")
X(wait_all, "wait_all") X(mbarrier, "mbarrier") X(noinc, "noinc") X(init, "init") X(inval, "inval")
X(arrive_drop, "arrive_drop") X(test_wait, "test_wait") X(try_wait, "try_wait") X(pending_count, "pending_count")
X(parity, "parity") X(no_complete, "noComplete") X(expect_tx, "expect_tx") X(complete_tx, "complete_tx")
X(launch_dependents, "launch_dependents") X(bulk, "bulk") X(bulk_group, "bulk_group") X(read_, "read")
X(mbarrier_complete_tx, "mbarrier::complete_tx::bytes") X(mbarrier_init, "mbarrier_init") X(prefetch, "prefetch")

// Textures and surfaces (r is above).
X(d1, "1d") X(d2, "2d") X(d3, "3d") X(a1d, "a1d") X(a2d, "a2d") X(cube, "cube") X(acube, "acube") X(d2ms, "2dms")
X(a2dms, "a2dms") X(base, "base") X(level, "level") X(grad, "grad") X(g, "g") X(b, "b") X(a, "a") X(p, "p")
X(trap, "trap") X(zero, "zero") X(width, "width") X(height, "height") X(depth, "depth")
X(channel_data_type, "channel_data_type") X(channel_order, "channel_order")
X(normalized_coords, "normalized_coords") X(array_size, "array_size") X(num_mipmap_levels, "num_mipmap_levels")
X(num_samples, "num_samples") X(force_unnormalized_coords, "force_unnormalized_coords")
X(filter_mode, "filter_mode") X(addr_mode_0, "addr_mode_0") X(addr_mode_1, "addr_mode_1")
X(addr_mode_2, "addr_mode_2") X(memory_layout, "memory_layout")

// Matrices (a and b are above).
X(load, "load") X(store, "store") X(mma, "mma") X(c, "c") X(d, "d") X(row, "row") X(col, "col") X(trans, "trans")
X(x1, "x1") X(x2, "x2") X(x4, "x4") X(m8n8, "m8n8") X(m8n8k4, "m8n8k4") X(m8n8k16, "m8n8k16") X(m8n8k32, "m8n8k32")
X(m8n8k128, "m8n8k128") X(m16n8k4, "m16n8k4") X(m16n8k8, "m16n8k8") X(m16n8k16, "m16n8k16") X(m16n8k32, "m16n8k32")
X(m16n8k64, "m16n8k64") X(m16n8k128, "m16n8k128") X(m16n8k256, "m16n8k256") X(m16n16k8, "m16n16k8")
X(m16n16k16, "m16n16k16") X(m8n32k16, "m8n32k16") X(m32n8k16, "m32n8k16")
