# Prints a table of generated spectra: mixes of three peaks, plus white noise of sigma 0.05.

# Park and Miller's generator, so that every awk prints the same table.
function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307179586 * uniform()) }
function peak(nm, centre, width) { return exp(-((nm - centre) / width) ^ 2) }

BEGIN {
    state = 20240
    printf "sample"
    for (nm = 400; nm < 700; nm += 3)
        printf ",nm%d", nm
    for (sample = 1; sample <= 300; sample++) {
        blue = uniform(); green = uniform() / 2; red = uniform() / 4
        printf "\ns%03d", sample
        for (nm = 400; nm < 700; nm += 3) {
            signal = blue * peak(nm, 460, 30) + green * peak(nm, 540, 40) + red * peak(nm, 630, 20)
            printf ",%.5f", signal + 0.05 * normal()
        }
    }
    print ""
}
