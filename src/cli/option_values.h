// What the rows of the table of options do: each checks a value, and puts it into the request.
#pragma once

#include "cli/option.h"

// These fill the member of the Request at the option's `field`,
OptionApply set_flag, set_string, set_path, add_string;
// and these that of the Stage.
OptionApply set_launch, set_loop, add_flag;

// These know their own place.
OptionApply set_array, set_help, add_argument, add_sampler, add_expected, add_output, add_print,
    add_stage, set_swap, add_rival, add_sweep, set_via, set_png_level, set_jpeg_quality,
    set_frame_rate, set_raw, set_raw_output, set_output_format, add_input_formats, set_threads,
    set_shard, set_trace, set_timeout, set_keep_warm, set_limit, set_tolerance, set_allow,
    set_min_psnr, set_min_ssim;
